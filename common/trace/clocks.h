/* What a trace says about its clock, for aligning it with a recording. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/memory.h"

enum trace_clock {
	TRACE_CLOCK_UNKNOWN,
	TRACE_CLOCK_LOCAL, /* the scheduler's, which is also perf's default */
	TRACE_CLOCK_MONOTONIC,
	TRACE_CLOCK_MONOTONIC_RAW,
	TRACE_CLOCK_BOOTTIME,
	TRACE_CLOCK_REALTIME,
};

/* At `time` in the trace, `clock` showed `value`, give or take `error`. All are ns. */
struct clock_reading {
	enum trace_clock clock;
	uint64_t time, value, error;
};

/* Empty when zeroed. */
struct trace_clocks {
	enum trace_clock clock;		      /* of the trace's own times */
	ARRAY(struct clock_reading) readings; /* in the order in which they were given */
};

const char *trace_clock_name(enum trace_clock clock);

void trace_clocks_release(struct trace_clocks *clocks);
