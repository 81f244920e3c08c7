/* Recent markers or counter values, kept so that a frame can look them up once it has settled. */
#pragma once

#include "frames/find/surfaces.h"

struct past_marker {
	struct span span;
	int64_t value; /* the number in its name, or a counter's value; NO_ID if it has none */
	int64_t tid;
	uint64_t submitted; /* of a DrawFrame: when it had queued its buffer, or 0 */
	bool is_taken;	    /* by a frame */
};

/* In the order of their ends. Empty when zeroed; release with free(items). */
typedef QUEUE(struct past_marker) history;

/* A search looks at no more than this many, which keeps it linear on any input. */
enum { MOST_SEARCHED = 64 };

static inline void history_add(history *past, struct past_marker marker)
{
	const struct past_marker *last = QUEUE_BACK(*past);
	if (last && last->span.end > marker.span.end)
		return;
	ARRAY_PUSH(*past, marker);
	while (QUEUE_SIZE(*past) > MOST_SEARCHED &&
	       marker.span.end - past->items[past->first].span.end > LONGEST_HOLD)
		QUEUE_POP(*past);
}

/* The index of the first that ends at or after `time`; past->count when none does. */
static inline size_t history_find(const history *past, uint64_t time)
{
	return QUEUE_FIND(*past, span.end, time);
}

/* The first with this value that ends at or after `time`, or NULL. */
static inline struct past_marker *history_find_value(const history *past, uint64_t time,
						     int64_t value)
{
	size_t first = history_find(past, time);
	for (size_t i = first; value != NO_ID && i < MIN(past->count, first + MOST_SEARCHED); i++)
		if (past->items[i].value == value && !past->items[i].is_taken)
			return &past->items[i];
	return NULL;
}
