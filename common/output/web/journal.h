/*
 * What the report needs of each sample, kept in TMPDIR until it is known how much detail fits.
 * Segments lie end to end.
 */
#pragma once

#include "hold/spool.h"
#include "output/svg/legend.h"

/* A thread's time or, after sp-blame, the part of it that one waiter needed. */
struct lane_key {
	int64_t tid, waiter_tid;
	uint32_t segment; /* in journal.segments */
	uint32_t name;	  /* of a thread that has no tid */
};

/* Texts are in journal.texts, where 0 is "". */
struct lane_names {
	uint32_t name, waiter;
};

/* What entries repeat. */
struct situation {
	int64_t waker_tid;
	uint32_t lane, class;
	uint32_t sched, waker, via; /* texts */
	uint16_t state, lasts;
};

struct journal_entry {
	uint64_t begin; /* read back, it counts from the start of the report */
	uint64_t weight, count;
	uint32_t node, situation;
	uint64_t frame; /* an index of slice_times, or NOT_SLICED */
};

struct journal_segment {
	uint64_t first, offset; /* its earliest time, in the stream and in the report */
	size_t frame_end;	/* the frames before this are its own, or an earlier one's */
};

struct journal {
	const struct stream_view *view;
	struct spool entries;
	struct tuple_table lanes, situations;
	ARRAY(struct lane_names) lane_names; /* by lane */
	struct string_table texts;
	ARRAY(struct journal_segment) segments; /* by number, less one */
	uint64_t span;
	bool is_blamed, lacks_times;

	struct tuple_table unclassed; /* situations as contexts give them */
	struct memo by_context;
};

struct journal journal_open(const struct stream_view *view);
void journal_add(struct journal *journal, const struct sample *sample, class_id class,
		 uint32_t node, uint32_t frame);
void journal_end_segment(struct journal *journal, size_t frames_so_far);
/* After spool_rewind(&journal->entries): the entries once more, in their order. */
bool journal_next(struct journal *journal, struct journal_entry *entry);
void journal_close(struct journal *journal);

static inline const struct situation *situation_at(const struct journal *journal, size_t index)
{
	return (const struct situation *)journal->situations.keys + index;
}

static inline const struct lane_key *lane_at(const struct journal *journal, size_t index)
{
	return (const struct lane_key *)journal->lanes.keys + index;
}

/* Where a time of this segment lies in the report. */
static inline uint64_t journal_time(const struct journal *journal, size_t segment, uint64_t time)
{
	const struct journal_segment *known = &journal->segments.items[segment];
	return MAX(time, known->first) - known->first + known->offset;
}
