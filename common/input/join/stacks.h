/* Builds the stacks of joined samples. */
#pragma once

#include "base/limits.h"
#include "stream/timed.h"

static inline void add_frames(frame_list *stack, const frame_id *frames, size_t count)
{
	if (!count)
		return;
	ARRAY_RESERVE(*stack, stack->count + count);
	memcpy(stack->items + stack->count, frames, count * sizeof(*frames));
	stack->count += count;
}

static inline void set_frames(frame_list *stack, const struct sample *sample)
{
	stack->count = 0;
	add_frames(stack, sample->frames, sample->depth);
}

/* How many frames at the root of the stack are markers. */
static inline uint32_t marker_depth(const struct dictionary *dictionary,
				    const struct sample *sample)
{
	uint32_t depth = 0;
	while (depth < sample->depth &&
	       frame_is_marker(dictionary,
			       frame_of(dictionary, sample->frames[sample->depth - 1 - depth])))
		depth++;
	return depth;
}

/* Adds an interval's frames below its markers, such as a blocked reason, but no empty frame. */
static inline void add_own_frames(frame_list *stack, const struct dictionary *dictionary,
				  const struct sample *interval, uint32_t markers)
{
	for (size_t i = 0; i < interval->depth - markers; i++) {
		const struct frame *frame = frame_of(dictionary, interval->frames[i]);
		if (frame->symbol || frame->file)
			ARRAY_PUSH(*stack, interval->frames[i]);
	}
}

/* Gives the sample the stack, and empties that. The frames last until it is added to. */
static inline void take_stack(struct sample *sample, frame_list *stack,
			      struct dictionary *dictionary, const char *input)
{
	if (!stack->count)
		ARRAY_PUSH(*stack, intern_empty_frame(dictionary));
	if (stack->count > LIMIT_STACK_DEPTH)
		fail("%s: with its markers, a stack is past the limit of %d frames; record "
		     "shallower stacks",
		     input, LIMIT_STACK_DEPTH);
	sample->frames = stack->items;
	sample->depth = (uint32_t)stack->count;
	stack->count = 0;
}
