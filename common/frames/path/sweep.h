/*
 * Goes through a schedule's time once. Each waiter has a chain: its interval, then that of the
 * thread that it waits for, and so on. The chain holds until one of those intervals ends, or until
 * the thread or CPU at which it broke off gets one; then that stretch is written.
 */
#pragma once

#include "frames/path/schedule.h"
#include "stream/stage.h"

/* Sums of the waiters' time, in ns. */
struct sweep_troubles {
	uint64_t cut;	 /* whose chain was too long */
	uint64_t absent; /* whose waker has no interval in the segment */
	int64_t first_absent_tid;
};

/* It resets the dictionary, so call it only while the stage takes an ITEM_END. */
void sweep_schedule(struct schedule *schedule, struct stage *stage,
		    struct sweep_troubles *troubles);
