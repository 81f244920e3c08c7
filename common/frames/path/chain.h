/*
 * A chain says who holds a thread up at one moment: the thread's own interval, then that of the
 * thread or GPU job that it waits for, and so on to the culprit.
 */
#pragma once

#include "frames/path/history.h"

struct chain_link {
	struct timeline *timeline;
	uint64_t number;
};

/* Empty when zeroed. Release it with free(chain.links.items). */
struct chain {
	ARRAY(struct chain_link) links; /* none where the thread has no interval */
	struct span span;		/* for which it holds */
	struct timeline *missing;	/* a thread that it would have gone on to, or NULL */
	bool is_cut;			/* by a limit */
};

static inline void chain_clear(struct chain *chain, struct span span)
{
	*chain = (struct chain){ .links = chain->links, .span = span };
	chain->links.count = 0;
}

/*
 * Finds the thread's chain at the beginning of `span`, and how far into the span it holds.
 * False when that depends on intervals that may still come, unless `takes_gaps`.
 * `serial` must differ in each call.
 */
bool chain_find(struct chain *chain, struct history *history, struct timeline *thread,
		struct span span, bool takes_gaps, uint64_t serial);

static inline struct interval *chain_interval(const struct chain *chain, size_t index)
{
	return timeline_interval(chain->links.items[index].timeline,
				 chain->links.items[index].number);
}
