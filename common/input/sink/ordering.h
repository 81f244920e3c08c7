/* Puts one segment's moments in time order, holding back no more than their source requires. */
#pragma once

#include "input/sink/runs.h"

/* Set the first five, and zero the rest. `order` may change until the first moment. */
struct ordering {
	enum input_order order;
	size_t sort_bytes;
	struct dictionary *dictionary;
	void (*deliver)(void *receiver, const struct sink_moment *moment);
	void *receiver;

	struct backlog backlog;
	struct runs runs;
	uint64_t next_release;
};

void ordering_add(struct ordering *ordering, const struct sink_moment *moment);

/* Before a reset of the dictionary: leaves in the backlog only what is cheap to carry across. */
void ordering_shed(struct ordering *ordering);

/*
 * Delivers everything that is left, and frees it. `checkpoint` is called wherever the dictionary
 * may be reset.
 */
void ordering_drain(struct ordering *ordering, void (*checkpoint)(void *receiver));
