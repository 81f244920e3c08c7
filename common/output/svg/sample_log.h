/*
 * What a timeline or a report needs of each sample, kept in TMPDIR until it is known how much
 * detail fits. Segments lie end to end.
 */
#pragma once

#include "frames/table.h"
#include "hold/spool.h"
#include "output/svg/legend.h"
#include "stream/thread_state.h"

/* Texts are in sample_log.texts, where 0 is "". */
struct logged_thread {
	int64_t tid, pid;
	uint32_t segment; /* in sample_log.segments */
	uint32_t name, process;
	uint64_t weight[STATE_COUNT]; /* of its own samples */
};

/* What entries repeat. */
struct situation {
	int64_t waker_tid;
	uint32_t thread, culprit; /* the same, unless sp-blame says that another held it up */
	uint32_t class;
	uint32_t sched, waker, via, kind, phase, waits_on; /* texts */
	uint16_t state, lasts;
};

struct log_entry {
	uint64_t begin; /* read back, it counts from the start of the picture */
	uint64_t weight, count;
	uint32_t subject; /* the caller's number for its stack or function */
	uint32_t situation;
	uint64_t slice; /* in its segment, or NO_FRAME */
};

struct logged_segment {
	uint64_t first, offset; /* its earliest time, in the stream and in the picture */
	uint64_t length;
	uint64_t slices;
	size_t first_row, end_row; /* in the table of frames */
	bool has_frames;	   /* from sp-frames */
};

struct sample_log {
	const struct stream_view *view;
	struct spool entries;
	ARRAY(struct logged_thread) threads;
	struct tuple_table situations;
	struct string_table texts;
	ARRAY(struct logged_segment) segments; /* by number, less one */
	uint64_t span;
	uint64_t sliced, unsliced; /* entries */
	uint64_t runs, run_weight; /* of the samples that do not last */
	bool is_blamed, lacks_times;

	uint64_t slices; /* that this segment's samples have named */
	struct tuple_table thread_keys;
	struct tuple_table unclassed; /* situations as contexts give them */
	ARRAY(uint32_t) classed;      /* by those: the situation that it last became, plus one */
	struct memo by_context, slice_by_context;
};

struct sample_log sample_log_open(const struct stream_view *view);
/* Returns the sample's slice. */
uint32_t sample_log_add(struct sample_log *log, const struct sample *sample, class_id class,
			uint32_t subject);
/* After the table has taken the ITEM_END. */
void sample_log_end_segment(struct sample_log *log, const struct frame_table *frames);
/* Fails when its times are more than a script holds exactly. */
void sample_log_check_span(const struct sample_log *log);
/* The entries once more, in their order. */
void sample_log_rewind(struct sample_log *log);
bool sample_log_next(struct sample_log *log, struct log_entry *entry);
void sample_log_close(struct sample_log *log);

static inline const struct situation *situation_at(const struct sample_log *log, size_t index)
{
	return (const struct situation *)log->situations.keys + index;
}

static inline uint32_t entry_segment(const struct sample_log *log, const struct log_entry *entry)
{
	return log->threads.items[situation_at(log, entry->situation)->thread].segment;
}

/* Its row in the table of frames, or NO_FRAME. */
static inline uint32_t entry_row(const struct sample_log *log, const struct log_entry *entry)
{
	const struct logged_segment *segment = &log->segments.items[entry_segment(log, entry)];
	return entry->slice < segment->end_row - segment->first_row
		       ? (uint32_t)(segment->first_row + entry->slice)
		       : NO_FRAME;
}

/* Where a time of this segment lies in the picture. */
static inline uint64_t logged_time(const struct sample_log *log, size_t segment, uint64_t time)
{
	const struct logged_segment *known = &log->segments.items[segment];
	return MIN(MAX(time, known->first) - known->first, known->length) + known->offset;
}

/* Appends its name; and, apart from that, "thread 12 of game (pid 10)" if the name does not say. */
void add_logged_thread(struct buffer *name, struct buffer *place, const struct sample_log *log,
		       const struct logged_thread *thread);
