/*
 * Explains spans of threads' time, each as a run of pieces, and writes the pieces of all spans and
 * the history's passing samples in the order in which they end.
 */
#pragma once

#include "base/merge_heap.h"
#include "frames/path/piece.h"

struct sweep_task;

/* Start with sweep_init(). */
struct sweep {
	struct stage *stage;
	struct history history; /* of this segment */
	/* For the owner to set. */
	/* NULL passes all. */
	bool (*passes)(void *owner, const struct dictionary *dictionary,
		       const struct sample *sample);
	void *owner;
	bool only_sums;	   /* see sum_piece() */
	uint64_t patience; /* ns after a phase for which it waits for a thread's interval, or 0 */

	struct kinds *kinds;
	struct piece_writer *writer;
	ARRAY(struct sweep_task) tasks;
	ARRAY(size_t) free_tasks;
	merge_heap due; /* of tasks, by the end of the piece found or else by where they go on */
	uint64_t serial;
	struct buffer record;

	/* What it could not follow. Times are sums over the pieces, in ns. */
	uint64_t cut;	 /* whose chain was too long */
	uint64_t absent; /* whose waker has no interval in the segment */
	int64_t first_absent_tid;
	bool lacks_scheduler, lacks_wakers;
	bool knows_wakers; /* this segment would name them, if any thread had woken another */
};

/* For a stage that is starting: gives it a dictionary of its own. See kinds_create() for `kinds`.
 */
void sweep_init(struct sweep *sweep, struct stage *stage, const char *kinds);
/* Warns of what it could not follow, and releases it. */
void sweep_finish(struct sweep *sweep);

/* Takes each segment's `meta_info:`. */
void sweep_note_meta(struct sweep *sweep, struct text meta);
/* Around each segment, whose samples are in `input`. The second writes all that is left. */
void sweep_begin(struct sweep *sweep, struct dictionary *input);
void sweep_end(struct sweep *sweep);

/* The span is one of the thread's intervals. */
void sweep_add_interval(struct sweep *sweep, struct timeline *thread, struct span span);
/* `facts` has the slice and the texts, which must last. A `path_end:` follows the pieces. */
void sweep_add_frame(struct sweep *sweep, const struct frame_facts *frame,
		     struct frame_phase facts);

/*
 * Writes what ends before `time`, as far as the history can tell yet. Returns the time before which
 * the spans so far need no more intervals.
 */
uint64_t sweep_advance(struct sweep *sweep, uint64_t time);
