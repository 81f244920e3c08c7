/* When Android's display ticked, and from that its refresh period and a frame's deadline. */
#pragma once

#include "frames/find/history.h"

/* Each ticks only while someone needs it. */
enum tick_kind { TICK_APP, TICK_COMPOSITOR, TICK_HARDWARE, TICK_PRESENT, TICK_KINDS };

/* Empty when zeroed. */
struct vsyncs {
	history ticks[TICK_KINDS]; /* each is the end of its span */
	history allowances;	   /* what Android gives an app for a frame, in ns */
};

void vsyncs_add(struct vsyncs *vsyncs, enum tick_kind kind, uint64_t time);
/* The refresh period around this time, or 0. */
uint64_t vsyncs_period(const struct vsyncs *vsyncs, uint64_t time);
/* The last of the apps' ticks at or before this time, or NO_TIME. */
uint64_t vsyncs_last(const struct vsyncs *vsyncs, uint64_t time);
/* How many of those fell in the span. */
size_t vsyncs_count(const struct vsyncs *vsyncs, struct span span);
/* When the compositor takes the frame that an app began at `vsync`. `period` is not 0. */
uint64_t vsyncs_deadline(const struct vsyncs *vsyncs, uint64_t vsync, uint64_t period);
void vsyncs_release(struct vsyncs *vsyncs);
