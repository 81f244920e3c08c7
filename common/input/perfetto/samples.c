/* Call stack samples, of three kinds of packet: their events and their weights. */
#include "input/chrome/event.h"
#include "input/perfetto/perfetto.h"

enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK, SAMPLE_TOTAL = 6 };
enum { SAMPLE_UNWIND_ERROR = 16, SAMPLE_RECORDS_LOST, SAMPLE_SKIPPED, SAMPLE_PRODUCER_EVENT };
enum { SKIPPED_AS_OUT_OF_SCOPE = 4 };
enum { TIMEBASE_PERIOD = 1, TIMEBASE_FREQUENCY, TIMEBASE_TRACEPOINT, TIMEBASE_COUNTER };
enum { TIMEBASE_RAW_EVENT = 5, TRACEPOINT_NAME = 1, RAW_CONFIG = 2 };
enum { GENERIC_TASK = 1, GENERIC_EXECUTION = 3, GENERIC_STACK = 5, GENERIC_UNWIND_ERROR = 7 };
enum { GENERIC_COUNTER = 9, GENERIC_WEIGHT = 11 };
enum { TASK_PID = 2, TASK_TID, EXECUTION_CPU = 2 };
enum { COUNTER_NAME = 2, COUNTER_UNIT, COUNTER_MULTIPLIER = 5, UNIT_NANOSECONDS = 1 };
enum { STREAMED_STACKS = 1, STREAMED_STEPS, PRODUCER_STOP_REASON = 1 };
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
	bool was_stopped;
	struct buffer name;
	number_list stacks, steps;
};

/* All but its stack. */
struct held_sample_head {
	uint64_t weight;
	int64_t cpu, pid, tid;
	uint32_t event;
	bool has_owner; /* in place of its pid and tid */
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
		add_event_name(name, field_bytes(&part, TRACEPOINT_NAME));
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

static int64_t id_or_none(const struct small_message *message, unsigned field)
{
	return has_field(message, field) ? field_id(message, field) : NO_ID;
}

/* Then add its stack, and hold it. */
static void start_sample(struct perfetto *perfetto, struct sequence *sequence, uint64_t time,
			 struct held_sample_head head)
{
	perfetto->samples->count++;
	sequence_note_event(sequence, time);
	struct buffer *held = perfetto_start_held(perfetto, HELD_SAMPLE);
	add_protobuf_varint(held, head.event);
	add_protobuf_varint(held, head.weight);
	add_protobuf_varint(held, head.has_owner);
	const int64_t ids[] = { head.cpu, head.pid, head.tid };
	for (size_t i = 0; i < COUNT_OF(ids); i++)
		add_protobuf_varint(held, ids[i] == NO_ID ? 0 : (uint32_t)ids[i] + 1ULL);
}

static bool has_time(struct perfetto *perfetto, const struct payload *payload)
{
	if (!payload->has_time)
		packets_flaw(&perfetto->source, "has a call stack sample without a time");
	return payload->has_time;
}

void perfetto_samples_add(struct perfetto *perfetto, const struct payload *payload)
{
	struct perfetto_samples *samples = perfetto->samples;
	struct small_message sample;
	read_small_message(&perfetto->source, payload->bytes, &sample);
	samples->lost = checked_add(samples->lost, field_value(&sample, SAMPLE_RECORDS_LOST));
	if (has_field(&sample, SAMPLE_PRODUCER_EVENT)) {
		read_small_message(&perfetto->source, field_bytes(&sample, SAMPLE_PRODUCER_EVENT),
				   &sample);
		samples->was_stopped |= has_field(&sample, PRODUCER_STOP_REASON);
		return;
	}
	if (field_value(&sample, SAMPLE_RECORDS_LOST) || !has_time(perfetto, payload))
		return;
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
	samples->estimated += is_estimate;
	samples->unwind_errors += has_field(&sample, SAMPLE_UNWIND_ERROR);
	start_sample(perfetto, payload->sequence, payload->time,
		     (struct held_sample_head){ weight, id_or_none(&sample, SAMPLE_CPU),
						id_or_none(&sample, SAMPLE_PID),
						id_or_none(&sample, SAMPLE_TID), timebase.event });
	perfetto_stacks_add(perfetto, payload->sequence, field_value(&sample, SAMPLE_STACK));
	perfetto_hold(perfetto, payload->time, 0);
}

/* A part that the sample holds in this field, or names in the next, or else leaves to a default. */
static void read_part(struct perfetto *perfetto, struct sequence *sequence,
		      const struct small_message *sample, unsigned field, enum interned_kind kind,
		      struct small_message *part)
{
	struct text bytes = field == GENERIC_COUNTER ? sequence->state.sampled_counter : TEXT("");
	if (has_field(sample, field))
		bytes = field_bytes(sample, field);
	else if (has_field(sample, field + 1))
		bytes = perfetto_string(perfetto, sequence, kind, field_value(sample, field + 1));
	read_small_message(&perfetto->source, bytes, part);
}

/* Nanoseconds count as time only under a clock's name, and nothing else may have such a name. */
static uint32_t event_of_counter(struct perfetto_samples *samples,
				 const struct small_message *counter)
{
	struct buffer *name = &samples->name;
	bool is_time = field_value(counter, COUNTER_UNIT) == UNIT_NANOSECONDS;
	name->size = 0;
	add_event_name(name, field_bytes(counter, COUNTER_NAME));
	struct text event = buffer_text(name);
	if (is_time && (!event_is_clock(event) || text_is(event, TRACE_CLOCK)))
		event = text_find(event, "cpu") ? TEXT("cpu") : TEXT("wall");
	else if (!event.size || is_time != event_is_clock(event))
		event = TEXT(UNNAMED_EVENT);
	return string_table_intern(&samples->events, event);
}

void perfetto_samples_add_generic(struct perfetto *perfetto, const struct payload *payload)
{
	struct sequence *sequence = payload->sequence;
	struct small_message sample, part;
	read_small_message(&perfetto->source, payload->bytes, &sample);
	if (!has_time(perfetto, payload))
		return;
	read_part(perfetto, sequence, &sample, GENERIC_COUNTER, INTERNED_SAMPLED_COUNTER, &part);
	struct held_sample_head head = { .weight = 1 };
	if (!has_field(&sample, GENERIC_WEIGHT))
		part.present = 0;
	else if (__builtin_mul_overflow(field_value(&sample, GENERIC_WEIGHT),
					MAX(field_value(&part, COUNTER_MULTIPLIER), 1),
					&head.weight))
		packets_flaw(&perfetto->source, "has a weight that is too large");
	head.event = event_of_counter(perfetto->samples, &part);
	read_part(perfetto, sequence, &sample, GENERIC_EXECUTION, INTERNED_EXECUTION, &part);
	head.cpu = id_or_none(&part, EXECUTION_CPU);
	read_part(perfetto, sequence, &sample, GENERIC_TASK, INTERNED_TASK, &part);
	head.pid = id_or_none(&part, TASK_PID);
	head.tid = id_or_none(&part, TASK_TID);
	perfetto->samples->unwind_errors += has_field(&sample, GENERIC_UNWIND_ERROR) ||
					    has_field(&sample, GENERIC_UNWIND_ERROR + 1);
	start_sample(perfetto, sequence, payload->time, head);
	if (has_field(&sample, GENERIC_STACK))
		perfetto_stacks_add_inline(perfetto, field_bytes(&sample, GENERIC_STACK));
	else
		perfetto_stacks_add(perfetto, sequence, field_value(&sample, GENERIC_STACK + 1));
	perfetto_hold(perfetto, payload->time, 0);
}

/* They are those of the sequence's thread, and count on from its time. They have no weights. */
void perfetto_samples_add_streamed(struct perfetto *perfetto, const struct payload *payload)
{
	struct perfetto_samples *samples = perfetto->samples;
	struct sequence *sequence = payload->sequence;
	read_repeated(&perfetto->source, payload->bytes, STREAMED_STACKS, &samples->stacks);
	read_repeated(&perfetto->source, payload->bytes, STREAMED_STEPS, &samples->steps);
	int64_t owner = sequence->state.has_thread ? sequence->state.owner : NO_ID;
	struct held_sample_head head = { 1, NO_ID, owner, owner, .has_owner = true };
	head.event = string_table_intern(&samples->events, TEXT(UNNAMED_EVENT));
	for (size_t i = 0; i < samples->steps.count; i++) {
		sequence->state.microseconds += samples->steps.items[i];
		uint64_t time = perfetto_tracks_legacy_time(perfetto, sequence->state.microseconds);
		if (i >= samples->stacks.count)
			continue;
		start_sample(perfetto, sequence, time, head);
		perfetto_stacks_add(perfetto, sequence, samples->stacks.items[i]);
		perfetto_hold(perfetto, time, 0);
	}
	if (samples->stacks.count > samples->steps.count)
		packets_flaw(&perfetto->source, "has a call stack sample without a time");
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
	bool has_owner = protobuf_varint(held);
	context.cpu = take_id(held);
	context.pid = take_id(held);
	context.tid = take_id(held);
	if (has_owner)
		perfetto_owners_resolve(perfetto, &context.pid, &context.tid);
	struct thread_facts thread = trace_model_thread(perfetto->model, context.tid);
	if (thread.name.size)
		context.thread_name = intern_foreign_name(dictionary, thread.name);
	if (context.pid == NO_ID)
		context.pid = thread.pid;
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
	if (samples->was_stopped)
		warning("%s: the profiler stopped early, at its limit on memory, so later call "
			"stack "
			"samples are missing; raise max_daemon_memory_kb, or sample fewer "
			"processes",
			input);
	if (samples->estimated)
		note("%s: the weights of %" PRIu64 " of %" PRIu64 " call stack samples are "
		     "estimated; for exact ones give the timebase a period, not a frequency",
		     input, samples->estimated, samples->count);
	bool is_joined = perfetto->options->trace_clocks;
	if (samples->count && perfetto_ftrace_has_switches(perfetto) && !is_joined)
		note("%s holds call stack samples beside its scheduler events; pass --sched to see "
		     "those stacks in its running time",
		     input);
	if (samples->unwind_errors)
		sink_fact(perfetto->sink, "failed unwinds", "%" PRIu64, samples->unwind_errors);
	string_table_release(&samples->events);
	tuple_table_release(&samples->total_keys);
	free(samples->totals.items);
	free(samples->stacks.items);
	free(samples->steps.items);
	buffer_release(&samples->name);
	free(samples);
}
