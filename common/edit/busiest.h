/* Writes, of each segment, only the samples of the thread with the most on-CPU weight. */
#pragma once

#include "edit/thread_tally.h"
#include "stream/stage.h"

/* Empty when zeroed, and again after each segment. */
struct busiest {
	struct segment_spool *spool;
	struct thread_tally tally;
	char *event; /* the one whose weights are compared */
};

/* Takes every item in turn, and writes the segment at its end. */
void busiest_write(struct busiest *busiest, struct stage *stage, const struct stream_item *item);
