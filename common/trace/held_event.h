/* An event as bytes, for readers that must sort theirs (hold/sorter.h). */
#pragma once

#include "base/protobuf.h"
#include "trace/event.h"

/* Appends all but its time. It must be no TRACE_SAMPLE, and have no `detail`. */
void held_event_pack(struct buffer *out, const struct trace_event *event);

/* The texts point into the cursor's bytes, and event->verdict at `verdict`. */
void held_event_unpack(struct cursor *held, uint64_t time, struct trace_event *event,
		       struct frame_verdict *verdict);
