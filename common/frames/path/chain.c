#include "frames/path/chain.h"

#include "base/limits.h"

struct search {
	const struct history *history;
	struct chain *chain;
	bool is_open; /* the chain ends at a timeline that has nothing from here on, so far */
};

/* The interval at the chain's beginning, or NULL. The chain holds until that changes. */
static struct interval *look_up(struct search *search, struct timeline *timeline)
{
	struct span *span = &search->chain->span;
	/* For a frame that is found late: what may have been dropped never counts. */
	uint64_t needed_from = search->history->needed_from;
	struct interval *found =
		timeline_find(timeline, span->begin < needed_from ? needed_from - 1 : span->begin);
	search->is_open = !found;
	if (!found)
		return NULL;
	bool has_begun = found->span.begin <= span->begin;
	span->end = MIN(span->end, has_begun ? found->span.end : found->span.begin);
	return has_begun ? found : NULL;
}

/* Moves `*timeline` on to what the interval waits for, and returns the interval there, or NULL. */
static struct interval *find_awaited(struct search *search, const struct interval *waiting,
				     struct timeline **timeline)
{
	*timeline = waiting->awaited;
	struct interval *found = look_up(search, *timeline);
	if ((*timeline)->kind == TIMELINE_CPU && found) {
		*timeline = found->awaited;
		return look_up(search, *timeline);
	}
	if ((*timeline)->kind == TIMELINE_THREAD) {
		search->chain->missing = found ? NULL : *timeline;
	} else if ((*timeline)->kind == TIMELINE_QUEUE) {
		/* A job that outlasts the wait did not hold it up, and the others have come by now.
		 */
		if (search->history->is_in_end_order && search->history->now > waiting->span.end)
			search->is_open = false;
		if (found && found->span.end > waiting->span.end)
			return NULL;
	}
	return found;
}

bool chain_find(struct chain *chain, struct history *history, struct timeline *thread,
		struct span span, bool takes_gaps, uint64_t serial)
{
	struct search search = { history, chain, false };
	chain_clear(chain, span);
	struct interval *interval = look_up(&search, thread);
	for (size_t depth = interval ? interval->depth : 0; interval;) {
		thread->visit = serial;
		history_import(history, thread, interval);
		ARRAY_PUSH(chain->links,
			   (struct chain_link){ thread, timeline_number(thread, interval) });
		interval = interval->awaited ? find_awaited(&search, interval, &thread) : NULL;
		/* Lost events can make two threads seem to wait for each other. */
		if (!interval || interval->state == THREAD_UNKNOWN || thread->visit == serial)
			break;
		depth += interval->depth + 1;
		chain->is_cut = chain->links.count > LIMIT_BLAME_HOPS || depth > LIMIT_STACK_DEPTH;
		if (chain->is_cut)
			break;
	}
	return !search.is_open || takes_gaps || chain->span.end <= history->complete_before;
}
