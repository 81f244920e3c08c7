/* Puts one segment's moments in time order, holding back no more than their source requires. */
#pragma once

#include "hold/sorter.h"
#include "input/sink/backlog.h"

/* For ORDER_NEARLY, in ns. */
enum { NEARLY_LATENESS = 250000000 };

/* Set the first five, and zero the rest. `order` may change until the first moment. */
struct ordering {
	enum input_order order;
	size_t sort_bytes;
	struct dictionary *dictionary;
	void (*deliver)(void *receiver, const struct sink_moment *moment);
	void *receiver;

	struct backlog backlog; /* for ORDER_NEARLY and ORDER_PROMISED */
	uint64_t next_release;
	size_t left_over;      /* by the last release */
	struct sorter *sorter; /* for ORDER_NONE; NULL while it holds nothing */
	struct keeper keeper;
	struct buffer packed;
};

void ordering_add(struct ordering *ordering, const struct sink_moment *moment);

/* For ORDER_PROMISED: no later moment is before `time`. */
void ordering_promise(struct ordering *ordering, uint64_t time);

/*
 * Delivers everything that is left, and frees it. `checkpoint`, unless NULL, is called where the
 * dictionary may be reset.
 */
void ordering_drain(struct ordering *ordering, void (*checkpoint)(void *receiver));
