/*
 * What a timeline needs of each sample, kept in TMPDIR until the span, and so the width of a bar,
 * is known. Segments lie end to end.
 */
#pragma once

#include "frames/causes/slice_times.h"
#include "hold/spool.h"
#include "output/svg/legend.h"
#include "output/svg/tracks.h"
#include "stream/stage.h"

struct moment {
	uint16_t state, lasts;
	uint32_t thread, class;
	uint32_t function; /* the leaf, or the innermost user frame of a wait */
	uint64_t position; /* a slice, or ns; read back, it counts from the start of the picture */
	uint64_t weight;
};

struct thread_total {
	int64_t tid;
	uint32_t name; /* its last, in history.names */
	uint32_t segment;
	uint64_t weight[STATE_COUNT];
};

struct stretch {
	uint64_t first;			 /* its earliest position */
	uint64_t offset, size;		 /* in the picture */
	uint64_t number;		 /* of the segment */
	bool is_whole;			 /* so are its first and last slice */
	size_t first_slice, slice_count; /* in history.slices */
};

struct history {
	bool is_sliced;
	uint64_t size;			/* in slices or ns */
	uint64_t runs;			/* samples that do not last */
	uint64_t run_weight;		/* theirs */
	ARRAY(struct stretch) segments; /* those with samples */
	ARRAY(struct thread_total) threads;
	struct string_table names; /* of threads and functions */
	struct tracks tracks;
	struct slice_times slices; /* of the traced segments */
	struct spool moments;
};

struct recorder *recorder_create(struct stream_view *view);
/* Takes every item in turn, and adds each sample to the legend. */
void recorder_add(struct recorder *recorder, const struct stream_item *item, struct legend *legend);
/* Frees the recorder. */
struct history recorder_finish(struct recorder *recorder);
/* The samples once more, in their order. */
bool history_next(struct history *history, struct moment *moment);
/* NULL when the segment of that number has no samples. */
const struct stretch *history_segment(const struct history *history, uint64_t number);
/* Where a time lies in the picture, in slices or ns. */
double history_position(const struct history *history, const struct stretch *segment,
			uint64_t time);
void history_release(struct history *history);
