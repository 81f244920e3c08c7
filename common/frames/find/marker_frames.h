/*
 * Frames that are a marker's own span. Each thread's matches are a surface, and so are each
 * process's asynchronous ones. A match inside a finished match is no frame; an unfinished match is
 * one only when no later match follows it.
 */
#pragma once

#include "frames/find/roles.h"
#include "frames/find/surfaces.h"

/* Empty when zeroed. */
struct marker_frames {
	/* They are well-known markers, which wait for better evidence and give way to it. */
	bool is_fallback;
	uint64_t first_end;
	struct tuple_table keys;
	ARRAY(struct marker_series) series;
	ARRAY(uint32_t) series_of_thread; /* plus one */
	ARRAY(bool) surface_is_taken;
	uint64_t left_out;
};

/* A sample of the thread has this many matches in its stack. */
void marker_frames_note_stack(struct marker_frames *frames, struct app_thread *thread,
			      uint64_t time, size_t matches);
void marker_frames_add(struct marker_frames *frames, struct surfaces *surfaces,
		       const struct marker *marker);
/* Writes those that are settled. Returns when the earliest of the others begins, or NO_TIME. */
uint64_t marker_frames_advance(struct marker_frames *frames, struct surfaces *surfaces);
/* After a last advance: says what was left out, and frees all. */
void marker_frames_finish(struct marker_frames *frames, const struct surfaces *surfaces);
