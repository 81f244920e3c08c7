#include "input/perf/file/sample_fields.h"

#define NO_ORIGIN ((struct sample_origin){ -1, -1, NO_ID, NO_TIME })

static size_t count_bits(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits);
}

static inline void take_thread_and_time(struct cursor *in, uint64_t type,
					struct sample_origin *origin)
{
	if (type & PERF_SAMPLE_TID) {
		origin->pid = (int32_t)cursor_u32(in);
		origin->tid = (int32_t)cursor_u32(in);
	}
	if (type & PERF_SAMPLE_TIME)
		origin->time = cursor_u64(in);
}

static inline void take_ids_and_cpu(struct cursor *in, uint64_t type, struct sample_origin *origin)
{
	if (type & PERF_SAMPLE_ID)
		cursor_u64(in);
	if (type & PERF_SAMPLE_STREAM_ID)
		cursor_u64(in);
	if (type & PERF_SAMPLE_CPU)
		origin->cpu = (uint32_t)cursor_u64(in);
}

struct sample_origin record_origin(const struct event *event, const struct record *record)
{
	const uint64_t in_sample_id = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				      PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				      PERF_SAMPLE_IDENTIFIER;
	uint64_t type = event->sample_type;
	struct sample_origin origin = NO_ORIGIN;
	struct cursor in = cursor_over(record->body);
	if (record->type == PERF_RECORD_SAMPLE) {
		cursor_words(&in, count_bits(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)));
		take_thread_and_time(&in, type, &origin);
		cursor_words(&in, !!(type & PERF_SAMPLE_ADDR));
	} else if (event_has(event, ATTR_SAMPLE_ID_ALL)) {
		cursor_bytes(&in, in.size - count_bits(type & in_sample_id) * sizeof(uint64_t));
		take_thread_and_time(&in, type, &origin);
	} else {
		return origin;
	}
	take_ids_and_cpu(&in, type, &origin);
	return in.bad ? NO_ORIGIN : origin;
}

static size_t time_words(const struct event *event)
{
	return count_bits(event->read_format &
			  (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t words_per_counter(const struct event *event)
{
	return 1 + count_bits(event->read_format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
}

static struct words take_counters(struct cursor *in, const struct event *event)
{
	if (!(event->read_format & PERF_FORMAT_GROUP))
		return cursor_words(in, words_per_counter(event) + time_words(event));
	uint64_t count = cursor_u64(in);
	cursor_words(in, time_words(event));
	struct text bytes = cursor_items(in, count, words_per_counter(event) * sizeof(uint64_t));
	return (struct words){ bytes.at, bytes.size / sizeof(uint64_t) };
}

size_t sample_counter_count(const struct event *event, const struct sample_fields *fields)
{
	if (!fields->counters.count || !(event->read_format & PERF_FORMAT_ID))
		return 0;
	return event->read_format & PERF_FORMAT_GROUP
		       ? fields->counters.count / words_per_counter(event)
		       : 1;
}

struct counter_value sample_counter(const struct event *event, const struct sample_fields *fields,
				    size_t index)
{
	size_t value_at = index * words_per_counter(event);
	size_t id_at =
		value_at + 1 + (event->read_format & PERF_FORMAT_GROUP ? 0 : time_words(event));
	return (struct counter_value){ word_at(fields->counters, id_at),
				       word_at(fields->counters, value_at) };
}

static struct text take_branches(struct cursor *in, const struct event *event)
{
	uint64_t count = cursor_u64(in);
	if (event->branch_type & BRANCH_HARDWARE_INDEX)
		cursor_u64(in);
	struct text entries = cursor_items(in, count, BRANCH_ENTRY_SIZE);
	if (event->branch_type & BRANCH_COUNTERS)
		cursor_words(in, count);
	return entries;
}

static void take_user_state(struct cursor *in, const struct event *event,
			    struct sample_fields *fields)
{
	if (event->sample_type & PERF_SAMPLE_REGS_USER) {
		fields->register_abi = cursor_u64(in);
		if (fields->register_abi)
			fields->registers = cursor_items(in, count_bits(event->user_registers),
							 sizeof(uint64_t));
	}
	if (event->sample_type & PERF_SAMPLE_STACK_USER) {
		fields->stack = cursor_bytes(in, cursor_u64(in));
		if (fields->stack.size)
			fields->stack_in_use = cursor_u64(in);
	}
}

/* Since perf 6.16 a wait travels as the payload of a BPF output sample. */
static bool take_wait_from_raw(struct text raw, struct sample_fields *fields)
{
	struct cursor in = cursor_over(raw);
	take_thread_and_time(&in, PERF_SAMPLE_TID, &fields->origin);
	fields->period = cursor_u64(&in);
	fields->chain = cursor_words(&in, cursor_u64(&in));
	fields->has_ip = false;
	fields->cpu_mode = PERF_RECORD_MISC_USER;
	return !in.bad;
}

/* The fields after the user stack (weight, data source, ...) have no place in a stream. */
bool parse_any_sample(const struct event *event, const struct record *record,
		      struct sample_fields *fields)
{
	uint64_t type = event->sample_type;
	struct cursor in = cursor_over(record->body);
	struct text none = TEXT("");
	fields->origin = NO_ORIGIN;
	fields->cpu_mode = record_cpu_mode(record);
	fields->has_ip = type & PERF_SAMPLE_IP;
	if (type & PERF_SAMPLE_IDENTIFIER)
		cursor_u64(&in);
	fields->ip = fields->has_ip ? cursor_u64(&in) : 0;
	take_thread_and_time(&in, type, &fields->origin);
	if (type & PERF_SAMPLE_ADDR)
		cursor_u64(&in);
	take_ids_and_cpu(&in, type, &fields->origin);
	fields->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&in) : event_fixed_period(event);
	fields->counters =
		type & PERF_SAMPLE_READ ? take_counters(&in, event) : cursor_words(&in, 0);
	fields->chain = cursor_words(&in, type & PERF_SAMPLE_CALLCHAIN ? cursor_u64(&in) : 0);
	fields->raw = type & PERF_SAMPLE_RAW ? cursor_bytes(&in, cursor_u32(&in)) : none;
	fields->branches = type & PERF_SAMPLE_BRANCH_STACK ? take_branches(&in, event) : none;
	fields->register_abi = fields->stack_in_use = 0;
	fields->registers = none;
	fields->stack = none;
	take_user_state(&in, event, fields);
	if (event->is_summed_wait && (type & PERF_SAMPLE_RAW) &&
	    !take_wait_from_raw(fields->raw, fields))
		return false;
	return !in.bad;
}
