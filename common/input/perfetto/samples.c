/* Call stack samples, from the data source linux.perf: their events and their weights. */
#include "input/perfetto/perfetto.h"

enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK, SAMPLE_TOTAL = 6 };
enum { SAMPLE_UNWIND_ERROR = 16, SAMPLE_RECORDS_LOST, SAMPLE_SKIPPED, SAMPLE_PRODUCER_EVENT };
enum { SKIPPED_AS_OUT_OF_SCOPE = 4 };
enum { TIMEBASE_PERIOD = 1, TIMEBASE_FREQUENCY, TIMEBASE_TRACEPOINT, TIMEBASE_COUNTER };
enum { TIMEBASE_RAW_EVENT = 5, TRACEPOINT_NAME = 1, RAW_CONFIG = 2 };
enum { NS_PER_SECOND = 1000000000, DEFAULT_FREQUENCY = 10 };

/* As perf names them. */
static const char *const counter_names[] = {
	"cpu-clock",
	"cpu-clock",
	"page-faults",
	"task-clock",
	"context-switches",
	"cpu-migrations",
	"minor-faults",
	"major-faults",
	"alignment-faults",
	"emulation-faults",
	"cpu-cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branch-instructions",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
	"dummy",
};

struct timebase {
	uint32_t event;	   /* in `events` */
	uint64_t period;   /* 0 when the kernel varies it */
	uint64_t interval; /* ns that it aims at between samples */
};

/* One sequence's counter on one CPU. */
struct running_total {
	bool has_reading;
	uint64_t time, total, period;
};

struct perfetto_samples {
	struct string_table events;
	struct tuple_table total_keys;
	ARRAY(struct running_total) totals; /* by key */
	uint64_t count, lost, unwind_errors, estimated;
	struct buffer name;
};

struct perfetto_samples *perfetto_samples_create(void)
{
	return NEW(struct perfetto_samples);
}

static void name_event(struct perfetto *perfetto, const struct small_message *timebase,
		       struct buffer *name)
{
	struct small_message part;
	uint64_t counter = field_value(timebase, TIMEBASE_COUNTER);
	name->size = 0;
	if (has_field(timebase, TIMEBASE_TRACEPOINT)) {
		read_small_message(&perfetto->source, field_bytes(timebase, TIMEBASE_TRACEPOINT),
				   &part);
		struct text given = field_bytes(&part, TRACEPOINT_NAME);
		for (size_t i = 0; i < given.size; i++) {
			bool is_plain = given.at[i] > ' ' && given.at[i] < '\177';
			buffer_add_byte(name, (char)(given.at[i] == '/' ? ':'
						     : is_plain		? given.at[i]
									: '_'));
		}
	} else if (has_field(timebase, TIMEBASE_RAW_EVENT)) {
		read_small_message(&perfetto->source, field_bytes(timebase, TIMEBASE_RAW_EVENT),
				   &part);
		buffer_printf(name, "r%" PRIx64, field_value(&part, RAW_CONFIG));
	} else if (counter < COUNT_OF(counter_names)) {
		buffer_add(name, text_of(counter_names[counter]));
	}
	if (!name->size || text_is(buffer_text(name), TRACE_CLOCK))
		buffer_printf(name, "counter-%" PRIu64, counter);
}

static struct timebase read_timebase(struct perfetto *perfetto, const struct sequence *sequence)
{
	struct perfetto_samples *samples = perfetto->samples;
	struct small_message message;
	read_small_message(&perfetto->source, sequence->state.timebase, &message);
	name_event(perfetto, &message, &samples->name);
	struct text name = buffer_text(&samples->name);
	struct timebase timebase = { .event = string_table_intern(&samples->events, name),
				     .period = field_value(&message, TIMEBASE_PERIOD) };
	uint64_t frequency = field_value(&message, TIMEBASE_FREQUENCY);
	timebase.interval = NS_PER_SECOND / (frequency ? frequency : DEFAULT_FREQUENCY);
	/* For its timers the kernel turns a frequency into a fixed period. */
	if (!timebase.period && frequency && event_is_clock(name))
		timebase.period = timebase.interval;
	return timebase;
}

/*
 * The total since the CPU's previous sample. After a longer pause that may also cover samples that
 * were not written, such as other processes', so the last period stands in for it.
 */
static uint64_t varying_weight(struct perfetto_samples *samples, const struct payload *payload,
			       const struct small_message *sample, uint64_t interval,
			       bool *is_estimate)
{
	uint64_t key[2] = { payload->sequence->id, field_value(sample, SAMPLE_CPU) };
	size_t index = tuple_table_intern(&samples->total_keys, key, sizeof(key));
	ARRAY_EXTEND(samples->totals, index + 1);
	struct running_total *last = &samples->totals.items[index];
	uint64_t total = field_value(sample, SAMPLE_TOTAL), pause = payload->time - last->time;
	bool continues = last->has_reading && total >= last->total && payload->time >= last->time;
	uint64_t step = continues ? total - last->total : total, weight = step;
	*is_estimate = !continues || pause > interval + interval / 2;
	if (!*is_estimate)
		last->period = step;
	else if (last->period)
		weight = MIN(step, last->period);
	else if (continues)
		weight = (uint64_t)((uint128)step * interval / pause);
	else
		weight = 1; /* a total from an unknown beginning says nothing */
	*last = (struct running_total){ true, payload->time, total, last->period };
	return MAX(weight, 1);
}

void perfetto_samples_add(struct perfetto *perfetto, const struct payload *payload)
{
	struct perfetto_samples *samples = perfetto->samples;
	struct small_message sample;
	read_small_message(&perfetto->source, payload->bytes, &sample);
	samples->lost = checked_add(samples->lost, field_value(&sample, SAMPLE_RECORDS_LOST));
	if (field_value(&sample, SAMPLE_RECORDS_LOST) || has_field(&sample, SAMPLE_PRODUCER_EVENT))
		return;
	if (!payload->has_time)
		packets_fail(&perfetto->source, "has a call stack sample without a time");
	struct timebase timebase = read_timebase(perfetto, payload->sequence);
	bool is_estimate = false;
	uint64_t weight = timebase.period ? timebase.period
					  : varying_weight(samples, payload, &sample,
							   timebase.interval, &is_estimate);
	if (has_field(&sample, SAMPLE_SKIPPED)) {
		bool is_lost = field_value(&sample, SAMPLE_SKIPPED) != SKIPPED_AS_OUT_OF_SCOPE;
		samples->lost = checked_add(samples->lost, is_lost);
		return;
	}
	samples->count++;
	samples->estimated += is_estimate;
	samples->unwind_errors += has_field(&sample, SAMPLE_UNWIND_ERROR);
	sequence_note_event(payload->sequence, payload->time);

	struct buffer *held = perfetto_start_held(perfetto, HELD_SAMPLE);
	add_protobuf_varint(held, timebase.event);
	add_protobuf_varint(held, weight);
	static const unsigned ids[] = { SAMPLE_CPU, SAMPLE_PID, SAMPLE_TID };
	for (size_t i = 0; i < COUNT_OF(ids); i++)
		add_protobuf_varint(held, has_field(&sample, ids[i])
						  ? (uint32_t)field_value(&sample, ids[i]) + 1ULL
						  : 0);
	perfetto_stacks_add(perfetto, payload->sequence, field_value(&sample, SAMPLE_STACK));
	perfetto_hold(perfetto, payload->time, 0);
}

void perfetto_samples_describe(const struct perfetto *perfetto, struct trace_source *source)
{
	source->events = perfetto->samples->events.strings.items;
	source->event_count = perfetto->samples->events.strings.count;
}

static int64_t take_id(struct cursor *held)
{
	uint64_t id = protobuf_varint(held);
	return id ? (int32_t)(id - 1) : NO_ID;
}

void perfetto_samples_give(struct perfetto *perfetto, uint64_t time, struct cursor *held)
{
	struct dictionary *dictionary = sink_dictionary(perfetto->sink);
	struct text name =
		string_table_text(&perfetto->samples->events, (uint32_t)protobuf_varint(held));
	struct sample sample = { .time = time, .weight = protobuf_varint(held), .count = 1 };
	struct context context = { .event = intern_name(dictionary, name) };
	context.cpu = take_id(held);
	context.pid = take_id(held);
	context.tid = take_id(held);
	struct text thread_name = trace_model_thread(perfetto->model, context.tid).name;
	if (thread_name.size)
		context.thread_name = intern_foreign_name(dictionary, thread_name);
	sample.context = intern_context(dictionary, context);
	perfetto_stacks_give(perfetto, held, &sample);

	struct trace_event event = perfetto_event(perfetto, TRACE_SAMPLE, time);
	event.sample = &sample;
	trace_model_add(perfetto->model, &event);
}

void perfetto_samples_finish(struct perfetto *perfetto)
{
	struct perfetto_samples *samples = perfetto->samples;
	const char *input = perfetto->source.input->name;
	sink_lost(perfetto->sink, samples->lost);
	if (samples->lost)
		warning("%s: %" PRIu64 " call stack samples were lost, and %" PRIu64
			" kept; sample "
			"less often or fewer processes, or raise ring_buffer_pages",
			input, samples->lost, samples->count);
	if (samples->estimated)
		note("%s: the weights of %" PRIu64 " of %" PRIu64 " call stack samples are "
		     "estimated; for exact ones give the timebase a period, not a frequency",
		     input, samples->estimated, samples->count);
	bool is_joined = perfetto->options->trace_clocks;
	if (samples->count && perfetto_ftrace_has_switches(perfetto) && !is_joined)
		note("%s holds call stack samples beside its scheduler events; pass --sched to "
		     "have its running time shared among their stacks",
		     input);
	if (samples->unwind_errors)
		sink_fact(perfetto->sink, "failed unwinds", "%" PRIu64, samples->unwind_errors);
	string_table_release(&samples->events);
	tuple_table_release(&samples->total_keys);
	free(samples->totals.items);
	buffer_release(&samples->name);
	free(samples);
}
