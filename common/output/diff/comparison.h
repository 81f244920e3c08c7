/* Pairs the rows of two sides, and puts the changes in order. */
#pragma once

#include "output/diff/side.h"

enum side_index { BASE_SIDE, NEW_SIDE, SIDES };

#define NO_EVENT UINT32_MAX

enum change_order { BY_CHANGE, BY_GROWTH, BY_RATIO, BY_BASE, BY_NEW, BY_KEY };
#define CHANGE_ORDERS "change|growth|ratio|base|new|key"

struct change {
	enum side_index named_by; /* a side that has the row */
	uint32_t row;		  /* in that side's grouping */
	struct text event;	  /* as BASE calls it, if it has it */
	bool is_time;		  /* the amounts are milliseconds */
	bool fails_gate;
	double part_of_risk; /* that the gate allots to it */
	struct estimate amounts[SIDES];
};

struct comparison {
	struct side sides[SIDES];
	enum change_order order;
	ARRAY(struct change) changes; /* by event, then in that order */
};

/* Fills in the changes. Fails when the sides have no event in common. */
void compare_sides(struct comparison *comparison);
void comparison_release(struct comparison *comparison);

static inline double change_size(const struct change *change)
{
	return change->amounts[NEW_SIDE].mean - change->amounts[BASE_SIDE].mean;
}

static inline struct text change_key(const struct comparison *comparison,
				     const struct change *change, size_t key)
{
	return key == EVENT_KEY
		       ? change->event
		       : row_text(comparison->sides[change->named_by].grouping, change->row, key);
}

/* "percent", "ms per frame", "per slice" */
const char *change_unit(const struct comparison *comparison, const struct change *change);

static inline int amount_decimals(const struct comparison *comparison)
{
	return side_gives_shares(&comparison->sides[BASE_SIDE]) ? 2 : 3;
}
