/*
 * Most of a stack repeats the root side of its thread's previous one. Readers and writers keep
 * that stack in one of a fixed number of lanes, and work only on the part that is new.
 */
#pragma once

#include "stream/sample.h"
#include "stream/suffix.h"

enum { LANE_COUNT = 64 };

static inline size_t lane_index(const struct context *context)
{
	return context->tid == NO_ID ? 0 : (uint64_t)context->tid % LANE_COUNT;
}

/* This many spare bytes follow a tail's own. */
enum { TAIL_PADDING = 16 };

/* Bytes that grow at the front, since stacks are leaf first. Empty when zeroed. */
struct tail {
	char *storage;
	size_t capacity, size;
};

void tail_grow(struct tail *tail, size_t kept, size_t size);

/* Makes it `size` bytes long, of which the last `kept` stay. Returns the first. */
static inline void *tail_resize(struct tail *tail, size_t kept, size_t size)
{
	if (size > tail->capacity || !tail->storage)
		tail_grow(tail, kept, size);
	tail->size = size;
	return tail->storage + tail->capacity - size;
}

static inline struct text tail_text(const struct tail *tail)
{
	if (!tail->storage)
		return TEXT("");
	return (struct text){ tail->storage + tail->capacity - tail->size, tail->size };
}

/* Stores the stack, and returns how many frames at its root were there already. */
static inline size_t tail_take_stack(struct tail *tail, const frame_id *frames, size_t depth)
{
	struct text stack = { (const char *)frames, depth * sizeof(frame_id) };
	size_t shared = common_suffix_size(tail_text(tail), stack);
	memcpy(tail_resize(tail, shared, stack.size), frames, stack.size - shared);
	return shared / sizeof(frame_id);
}

/* A stack's callers with their text. Empty when zeroed. */
struct text_lane {
	struct tail frames, text;
	ARRAY(uint32_t) sizes; /* [N] is the size of the text of the N + 1 frames at the root */
};

/* Forgets the stack. */
void text_lane_clear(struct text_lane *lane);
void text_lane_release(struct text_lane *lane);

/* Past this, a lane gives its memory back after use. */
enum { TEXT_LANE_MAX_BYTES = 1 << 20 };
