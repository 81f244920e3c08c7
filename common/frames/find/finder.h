/* Finds the frames of one segment as its items go by. sp-frames(1) has the rules. */
#pragma once

#include "stream/frame_record.h"
#include "stream/stage.h"

struct frame_search {
	const char *app; /* a name or a pid; NULL for the recorded program, or else all */
	struct expression *surface; /* or NULL */
	struct pattern *marker;	    /* if not NULL, the only evidence */
	bool wants_startups;
	bool is_live; /* someone is waiting for each frame */

	/* The texts last for the call. Each surface's frames come in the order of their numbers. */
	void (*take_frame)(struct stage *stage, const struct frame_facts *frame);
	/* See build_frames_from_record(). */
	void (*take_promise)(struct stage *stage, uint64_t time);
};

struct frame_finder *frame_finder_create(const struct frame_search *search, struct stage *stage,
					 struct text meta_info);
/* Takes a sample or a timed record. */
void frame_finder_add(struct frame_finder *finder, const struct sample *sample);
/* Hands over the last frames and frees it. Fails, saying what to record, when there were none. */
void frame_finder_finish(struct frame_finder *finder);
