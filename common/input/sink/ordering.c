#include "input/sink/ordering.h"

/* For ORDER_NEARLY, in ns. With an interval above the lateness, no stack is copied twice. */
enum { LATENESS = 250000000, RELEASE_INTERVAL = 2 * LATENESS };

static void release(struct ordering *ordering, uint64_t until)
{
	for (const struct sink_moment *moment; (moment = backlog_take(&ordering->backlog, until));)
		ordering->deliver(ordering->receiver, moment);
}

static void add_nearly_ordered(struct ordering *ordering, const struct sink_moment *moment)
{
	backlog_add(&ordering->backlog, moment);
	if (backlog_bytes(&ordering->backlog) > ordering->sort_bytes) {
		release(ordering, NO_TIME);
	} else if (moment->time >= ordering->next_release && moment->time >= LATENESS) {
		release(ordering, moment->time - LATENESS);
		ordering->next_release =
			moment->time + MIN(RELEASE_INTERVAL, NO_TIME - moment->time);
	}
}

void ordering_add(struct ordering *ordering, const struct sink_moment *moment)
{
	if (ordering->order == ORDER_NONE) {
		backlog_add(&ordering->backlog, moment);
		if (backlog_bytes(&ordering->backlog) > ordering->sort_bytes)
			ordering_shed(ordering);
	} else if (ordering->order == ORDER_NEARLY && moment->time != NO_TIME) {
		add_nearly_ordered(ordering, moment);
	} else {
		ordering->deliver(ordering->receiver, moment);
	}
}

void ordering_shed(struct ordering *ordering)
{
	if (ordering->order == ORDER_NONE && ordering->backlog.held.count)
		runs_add(&ordering->runs, &ordering->backlog, ordering->dictionary);
}

void ordering_drain(struct ordering *ordering, void (*checkpoint)(void *receiver))
{
	if (ordering->runs.list.count) {
		ordering_shed(ordering);
		struct run_merge *merge = merge_open(&ordering->runs, ordering->dictionary);
		for (struct sink_moment moment; merge_next(merge, &moment);) {
			ordering->deliver(ordering->receiver, &moment);
			checkpoint(ordering->receiver);
		}
		merge_close(merge);
	}
	release(ordering, NO_TIME);
	backlog_release(&ordering->backlog);
	ordering->next_release = 0;
}
