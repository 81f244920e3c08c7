/* The fields of a sample record, and of the sample id that ends the kernel's other records. */
#pragma once

#include "input/perf/file/events.h"
#include "stream/sample.h"

struct sample_origin {
	int32_t pid, tid; /* -1 when absent */
	int64_t cpu;	  /* or NO_ID */
	uint64_t time;	  /* or NO_TIME */
};

/* Its views point into the record. */
struct sample_fields {
	struct sample_origin origin;
	unsigned cpu_mode;
	bool has_ip;
	uint64_t ip, period;
	struct words counters; /* PERF_SAMPLE_READ; see sample_counter() */
	struct words chain;
	struct text raw; /* only parse_any_sample() sets it */
	struct text branches;
	uint64_t register_abi;
	struct text registers;
	struct text stack;     /* all that was saved */
	uint64_t stack_in_use; /* how much of it the kernel says it filled */
};

bool parse_any_sample(const struct event *event, const struct record *record,
		      struct sample_fields *fields);

/* Whether it is a sample whose fields all lie where its event's layout says. */
static inline bool is_usual_sample(const struct event *event, const struct record *record)
{
	struct words words = record_words(record);
	size_t chain = event->layout.chain;
	return record->type == PERF_RECORD_SAMPLE && event->layout.is_usual &&
	       words.count > chain && word_at(words, chain) < words.count - chain;
}

/* False when the record is too short for its event's fields. Usual samples take the fast path. */
static inline bool parse_sample(const struct event *event, const struct record *record,
				struct sample_fields *fields)
{
	if (!is_usual_sample(event, record))
		return parse_any_sample(event, record, fields);
	struct words words = record_words(record);
	struct sample_layout at = event->layout;
	uint64_t thread = word_at(words, at.thread);
	fields->origin =
		(struct sample_origin){ (int32_t)thread, (int32_t)(thread >> 32),
					at.cpu ? (int64_t)(uint32_t)word_at(words, at.cpu) : NO_ID,
					word_at(words, at.time) };
	fields->cpu_mode = record_cpu_mode(record);
	fields->has_ip = true;
	fields->ip = word_at(words, at.ip);
	fields->period = at.period ? word_at(words, at.period) : event_fixed_period(event);
	fields->chain =
		words_between(words, at.chain + 1U, at.chain + 1U + word_at(words, at.chain));
	fields->counters = (struct words){ 0 };
	fields->branches = fields->registers = fields->stack = (struct text){ 0 };
	fields->register_abi = fields->stack_in_use = 0;
	return true;
}

/* Of any kernel record; what it is too short for is absent. */
struct sample_origin record_origin(const struct event *event, const struct record *record);

static inline uint64_t record_time(const struct event *event, const struct record *record)
{
	return is_usual_sample(event, record) ? word_at(record_words(record), event->layout.time)
					      : record_origin(event, record).time;
}

struct counter_value {
	uint64_t id, value;
};

/* The counters read with a sample: those of its group, or its own. They need PERF_FORMAT_ID. */
size_t sample_counter_count(const struct event *event, const struct sample_fields *fields);
struct counter_value sample_counter(const struct event *event, const struct sample_fields *fields,
				    size_t index);
