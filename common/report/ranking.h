/* Puts a grouping's rows in the order in which they are printed. */
#pragma once

#include "report/grouping.h"

enum sort_order { SORT_WEIGHT, SORT_KEY, SORT_SAMPLES, SORT_INCLUSIVE, SORT_RULES };
#define SORT_ORDERS "weight|key|samples|inclusive|rules"

/* One printed line: a row, or under --columns the rows that differ only in that key. */
struct line {
	uint32_t row; /* the first of them */
	struct sums own, inclusive;
	uint64_t whole; /* the weight of which these are a share */
};

/* An event's lines. Events go by name, since their weights cannot be compared. */
struct section {
	value_id event;
	const struct line *lines;
	size_t count;
	size_t hidden_count; /* by --top */
	uint64_t hidden_weight;
};

struct ranking {
	ARRAY(struct section) sections;
	ARRAY(value_id) columns; /* the values of --columns, in order */
	ARRAY(struct line) lines;
};

/* `top` is 0 for all lines. */
struct ranking rank_rows(struct grouping *grouping, enum sort_order order, uint64_t top);
void ranking_release(struct ranking *ranking);

/* The part of a line that has this value of --columns. Its row is NO_ROW when it is empty. */
struct line line_part(struct grouping *grouping, const struct line *line, value_id column);
