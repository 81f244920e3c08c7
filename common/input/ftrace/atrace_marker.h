/* What programs write to trace_marker: "B|pid|name", "E", "C|pid|name|value" and the like. */
#pragma once

#include "trace/clocks.h"
#include "trace/event.h"

/*
 * Completes an event that has its time and thread, with texts that point into `payload`. Text that
 * is no marker leaves it TRACE_OTHER. A clock sync marker is added to `clocks`, unless that is
 * NULL.
 */
void parse_atrace_marker(struct text payload, struct trace_event *event,
			 struct trace_clocks *clocks);
