/* Takes samples in any order and gives them back by their beginning; much goes to TMPDIR. */
#pragma once

#include "input/sink/runs.h"

/* Empty when zeroed. */
struct queue {
	const struct sample *head; /* once started: the earliest, or NULL when there is none left */
	struct dictionary *dictionary; /* of `head` */

	struct importer importer;
	struct backlog backlog;
	struct runs runs;
	struct run_merge *merge;
	struct sink_moment moment;
};

/* All samples must be of the same dictionary. */
void queue_add(struct queue *queue, const struct dictionary *dictionary,
	       const struct sample *sample);

void queue_start(struct queue *queue);
/* Moves `head` on. The dictionary may be reset. */
void queue_advance(struct queue *queue);

void queue_release(struct queue *queue);
