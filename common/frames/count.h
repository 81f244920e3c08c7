/*
 * How many frames a segment has, for --frames auto and --per slice. They are those of sp-frames, or
 * the count that sp-merge kept of them, or else the slices that sp-window cut at frames.
 */
#pragma once

#include "frames/table.h"

/* Of one segment, or the sum of several. Empty when zeroed. */
struct frame_count {
	uint64_t ended;	 /* frames that end in the span */
	bool is_missing; /* some segment does not tell */
	bool is_from_slices;
	char surfaces[512]; /* names those of the first segment that had several, or is empty */
};

/* Empty when zeroed. */
struct frame_counter {
	/* Of the segment, once it has ended. */
	struct frame_count count;
	uint64_t whole_slices; /* for which frame_counter_is_whole() holds */

	struct frame_table table;
	bool has_merged_count;
};

/* Takes every item but the samples. */
void frame_counter_add(struct frame_counter *counter, const struct stream_view *view,
		       const struct stream_item *item);
void frame_counter_release(struct frame_counter *counter);

/* Whether a slice of the segment that has ended stands for a frame: no part, and no start-up. */
bool frame_counter_is_whole(const struct frame_counter *counter, uint64_t slice);

void frame_count_add(struct frame_count *sum, const struct frame_count *more);
/* The number for --frames auto. Fails when there is none, or there are several surfaces. */
double frame_count_require(const struct frame_count *count);

/* False when there is nothing for sp-merge to keep. */
bool build_frame_count_record(struct buffer *record, const struct frame_count *count);
/* Whether it is one that frame_counter_add() reads. */
bool is_record_of_frames(const struct segment *segment, struct text record);
