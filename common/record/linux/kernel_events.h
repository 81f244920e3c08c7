/* The recorder's perf events: it opens them on each CPU, and turns their records into facts. */
#pragma once

#include "os/inspect.h"
#include "record/linux/facts.h"

struct event_settings {
	uint64_t period;      /* in ns */
	uint64_t slow_period; /* for kernel_events_slow_down(), or 0 */
	bool by_frame_pointers;
	bool awaits_exec; /* the one thread has yet to run its program */
};

/* On these threads and all that they start. NULL, with errno, when the system refuses. */
struct kernel_events *kernel_events_open(struct event_settings settings, const id_list *tids);
/* NULL is ignored. */
void kernel_events_close(struct kernel_events *events);

bool kernel_events_sample_kernel(const struct kernel_events *events);
/* Samples by the slow period from now on, or by the usual one again. */
void kernel_events_slow_down(struct kernel_events *events, bool is_slow);

/* Adds what happened before `until`, in time order. */
void kernel_events_read(struct kernel_events *events, uint64_t until, struct buffer *facts);
