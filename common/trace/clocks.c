#include "trace/clocks.h"

static const char *const names[] = {
	[TRACE_CLOCK_UNKNOWN] = "unknown", [TRACE_CLOCK_LOCAL] = "local",
	[TRACE_CLOCK_MONOTONIC] = "mono",  [TRACE_CLOCK_MONOTONIC_RAW] = "mono_raw",
	[TRACE_CLOCK_BOOTTIME] = "boot",   [TRACE_CLOCK_REALTIME] = "realtime",
};

enum trace_clock trace_clock_named(struct text name)
{
	if (text_is(name, "global") || text_is(name, "perf"))
		return TRACE_CLOCK_LOCAL;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (text_is(name, names[i]))
			return (enum trace_clock)i;
	return TRACE_CLOCK_UNKNOWN;
}

const char *trace_clock_name(enum trace_clock clock)
{
	return names[clock];
}

void trace_clocks_release(struct trace_clocks *clocks)
{
	free(clocks->readings.items);
	*clocks = (struct trace_clocks){ 0 };
}
