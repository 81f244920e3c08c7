/* What summary.c is made of: groups.c, typical.c and missing.c. */
#pragma once

#include "frames/causes/summary.h"

/* Fills process->groups and process->lost from these slow frames, which are in order of rows. */
void group_slow_frames(struct process_summary *process, const struct hitches *hitches,
		       row_list rows, struct arena *arena);

/* Adds whole sentences; nothing when the paths tell nothing. For a launch, its time by kind. */
void add_typical_frame(struct buffer *out, struct hitches *hitches, const struct surface *surface);

void list_missing(struct frames_summary *summary, struct hitches *hitches);

/* Moves the text to the arena, and leaves the buffer empty. */
static inline struct text take_text(struct buffer *text, struct arena *arena)
{
	struct text copy = arena_copy(arena, buffer_text(text));
	text->size = 0;
	return copy;
}
