/* The report's frames: the slices of sp-hitches, with its verdicts. */
#pragma once

#include "frames/causes/hitches.h"
#include "output/svg/packed.h"
#include "output/web/journal.h"

/* recording.js has the same. */
enum frame_pace { FRAME_NORMAL, FRAME_SLOW, FRAME_PARTIAL };

struct frame_list {
	struct hitches *hitches;
	size_t count;	     /* 0 when the input is not cut into frames */
	bool is_judged;	     /* so there is a budget */
	const char *problem; /* why frames are left out or unexplained, or NULL */
};

/* At the end of the input. Fails when a budget was given and there are no frames. */
struct frame_list judge_frames(struct hitches *hitches);

static inline enum frame_pace pace_of_frame(const struct frame_list *frames, size_t frame)
{
	const struct timed_slice *slice = &frames->hitches->times.all.items[frame];
	return !slice->is_whole ? FRAME_PARTIAL : slice->is_slow ? FRAME_SLOW : FRAME_NORMAL;
}

/* Adds the columns that unpackFrames() of recording.js reads. */
void pack_frames(const struct frame_list *frames, const struct journal *journal,
		 struct packed *packed);
/* Appends an array of recording.js's Hitch. */
void add_hitches_json(const struct frame_list *frames, struct buffer *json);
/* "240 frames, typically 3.77 ms, …" */
void add_frames_summary(const struct frame_list *frames, struct buffer *out);
