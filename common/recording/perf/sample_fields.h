/* The fields of a sample record, and of the sample id that ends the kernel's other records. */
#pragma once

#include "recording/perf/events.h"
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
	struct text branches;
	uint64_t register_abi;
	struct text registers;
	struct text stack;     /* all that was saved */
	uint64_t stack_in_use; /* how much of it the kernel says it filled */
};

/* False when the record is too short for its event's layout. */
bool parse_sample(const struct event *event, const struct record *record,
		  struct sample_fields *fields);

/* Of any kernel record; what it is too short for is absent. */
struct sample_origin record_origin(const struct event *event, const struct record *record);

struct counter_value {
	uint64_t id, value;
};

/* The counters read with a sample: those of its group, or its own. They need PERF_FORMAT_ID. */
size_t sample_counter_count(const struct event *event, const struct sample_fields *fields);
struct counter_value sample_counter(const struct event *event, const struct sample_fields *fields,
				    size_t index);
