/*
 * The way out to the sink. Some facts about a piece come after its end: the blocked reason, the
 * waker of a wait that a marker has cut. Such a piece waits here, and all that follow it with it.
 */
#pragma once

#include "base/radix_sort.h"
#include "input/sink/sink.h"

/* What a held sample still lacks. */
enum {
	AWAITS_OUTCOME = 1,   /* how the state that it is part of will end */
	AWAITS_SCHEDULER = 2, /* whether its thread has scheduler events at all */
	AWAITS_REASON = 4,
	AWAITS_PID = 8,
	AWAITS_REST = 16, /* it ran until a quiet cut, and takes its name and state from the rest */
};

struct hold {
	uint8_t awaits;
	bool is_void;	  /* it is dropped, unless that changes */
	bool is_doubtful; /* it would be wrong had the thread run on a CPU that is not yet traced */
};

struct held_sample {
	struct sample sample; /* its `frames` are not valid */
	struct hold hold;
	uint64_t stack_at; /* counts all frames ever held */
	uint64_t older;	   /* the position of its thread's previous one that awaited something */
};

enum { HELD_PER_BLOCK = 512 };

/* Set `sink`, and zero the rest. */
struct holdback {
	struct sink *sink;
	bool is_paused; /* holds everything */
	uint64_t latest_end;

	/*
	 * Lets an owner write records whose ends are found late. With a `delay`, samples wait that
	 * long after their end, and `make_way` is called with the end of each before it goes.
	 */
	uint64_t delay, now;
	void (*make_way)(void *owner, uint64_t end);
	void *owner;

	ARRAY(struct held_sample *) blocks; /* so that a sample is never moved */
	uint64_t added, released;	    /* samples, ever */
	frame_list stacks;
	uint64_t removed_frames;
	ARRAY(struct summed_intervals) sums; /* by context */
	ARRAY(struct keyed_index) summed;    /* those contexts that have a sum */
};

/* Samples come in the order of their ends. Returns a position for holdback_find(), or 0. */
uint64_t holdback_add(struct holdback *holdback, const struct sample *sample, struct hold hold,
		      uint64_t older);

/*
 * For a reader of totals. The intervals of one context become one sample, which is written before
 * the dictionary is reset, with no stack and a time that only keeps the order.
 */
void holdback_add_to_sum(struct holdback *holdback, const struct sample *interval);

/* NULL for 0, and once it has been released. The pointer lasts until the next other call. */
static inline struct held_sample *holdback_find(const struct holdback *holdback, uint64_t position)
{
	if (position <= holdback->released)
		return NULL;
	size_t block =
		(size_t)((position - 1) / HELD_PER_BLOCK - holdback->released / HELD_PER_BLOCK);
	return &holdback->blocks.items[block][(position - 1) % HELD_PER_BLOCK];
}

static inline uint64_t holdback_last_position(const struct holdback *holdback)
{
	return holdback->added;
}

/* Adds a leaf to a sample that awaits a reason; it replaces the frame of an empty stack. */
void holdback_add_leaf(struct holdback *holdback, struct held_sample *held, frame_id leaf);

bool holdback_is_full(const struct holdback *holdback);

/*
 * Writes those at the front that await nothing, and others as they are while it is full. Returns
 * how many went without their outcome. Then the dictionary may be reset.
 */
uint64_t holdback_release(struct holdback *holdback);

/* Writes all as they are, and frees them. */
void holdback_finish(struct holdback *holdback);
