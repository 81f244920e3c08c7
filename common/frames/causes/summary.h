/* What sp-hitches and the report say about the frames of each process, in sentences. */
#pragma once

#include "frames/causes/sentences.h"

/* Slow frames that have one cause. A frame that only followed another is in that one's group. */
struct cause_group {
	struct text kind, cause, thread; /* "-" where there is none */
	struct text sentence;		 /* what happened */
	struct text which;		 /* "frames 12, 48, 100" */
	uint64_t lost;			 /* the frames' excess */
	ARRAY(uint32_t) rows;
};

/* One process, or those of one name in several recordings. */
struct process_summary {
	struct text headline;
	ARRAY(uint32_t) surfaces;	  /* the one with most frames first */
	ARRAY(struct cause_group) groups; /* the most time lost first */
	ARRAY(struct text) remarks;	  /* on a typical frame, and on what bounds it */
	uint64_t frames, slow, lost;
	bool has_launches; /* in place of frames */
};

/* The texts are not escaped. */
struct frames_summary {
	ARRAY(struct process_summary) processes; /* the worst first */
	ARRAY(struct text) missing; /* what the recording lacks, and how to record it */
	struct arena arena;
};

/* After hitches_finish(). Slices are one process. Without frames, only `missing` is filled. */
struct frames_summary summarize_frames(struct hitches *hitches);
void frames_summary_release(struct frames_summary *summary);
