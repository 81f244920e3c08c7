#include "trace/clocks.h"

static const char *const names[] = {
	[TRACE_CLOCK_UNKNOWN] = "unknown", [TRACE_CLOCK_LOCAL] = "local",
	[TRACE_CLOCK_MONOTONIC] = "mono",  [TRACE_CLOCK_MONOTONIC_RAW] = "mono_raw",
	[TRACE_CLOCK_BOOTTIME] = "boot",   [TRACE_CLOCK_REALTIME] = "realtime",
};

const char *trace_clock_name(enum trace_clock clock)
{
	return names[clock];
}

void trace_clocks_release(struct trace_clocks *clocks)
{
	free(clocks->readings.items);
	*clocks = (struct trace_clocks){ 0 };
}
