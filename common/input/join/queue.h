/* Takes samples in any order, and gives them back by time, perhaps in another dictionary. */
#pragma once

#include "hold/keeper.h"
#include "hold/sorter.h"

/* Empty when zeroed. */
struct queue {
	bool has_head; /* once started */
	struct sorter_item head;
	struct sorter *sorter;
	struct keeper keeper;
	struct buffer packed;
};

void queue_add(struct queue *queue, uint64_t time, struct dictionary *dictionary,
	       const struct sample *sample);

void queue_start(struct queue *queue, struct dictionary *into);
/* Removes the head. Its stack lasts until the next call. */
struct sample queue_take(struct queue *queue);

void queue_release(struct queue *queue);
