/*
 * A pick names frames of a stack. On the stack memcpy <- upload <- draw <- main:
 *
 *	innermost 2 .          memcpy, upload
 *	callers upload         draw
 *	callees 2 draw         memcpy, upload
 */
#pragma once

#include "match/attribute.h"

/* Whether the text starts with a pick's keyword. */
bool looks_like_pick(struct text source);

/* Fails, after `place`, on a bad pick. */
struct pick *pick_compile(struct stream_view *view, struct text source, const char *place);
void pick_destroy(struct pick *pick);

struct picked {
	const frame_id *frames; /* leaf first; they last until the pick is next used */
	size_t count;
	bool is_self; /* none, though any would do, because the anchor is the leaf */
};

struct picked pick_frames(struct pick *pick, const struct sample *sample);

/* The fields to print of each frame; returns their number. */
size_t pick_attributes(const struct pick *pick, const struct attribute **attributes);

/* At the end of the input: fails on an unknown field, and warns of a pattern that never matched. */
void pick_finish(const struct pick *pick);
