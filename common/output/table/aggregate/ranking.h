/* Puts a grouping's rows in the order in which they are printed. */
#pragma once

#include "output/table/aggregate/grouping.h"

enum sort_order { SORT_WEIGHT, SORT_KEY, SORT_SAMPLES, SORT_INCLUSIVE, SORT_RULES };
#define SORT_ORDERS "weight|key|samples|inclusive|rules"

/* One printed line: a row, or under --columns the rows that differ only in that key. */
struct line {
	uint32_t row; /* the first of them */
	bool is_joined;
	struct sums own, inclusive;
	uint64_t whole; /* the weight of which these are a share */
};

/* An event's lines. Events go by name, since their weights cannot be compared. */
struct section {
	value_id event;
	const struct line *lines;
	size_t count;
	size_t hidden_count; /* by --top or --min */
	uint64_t hidden_weight;
};

struct ranking {
	ARRAY(struct section) sections;
	ARRAY(value_id) columns; /* the values of --columns, in order */
	ARRAY(struct line) lines;
	ARRAY(uint32_t) depths; /* by line, in a tree; else empty */
};

/* `top` is 0 for all lines. */
struct ranking rank_rows(struct grouping *grouping, enum sort_order order, uint64_t top);
/* The same, without the lines whose shares are all below `least` percent. */
struct ranking rank_rows_above(struct grouping *grouping, enum sort_order order, uint64_t top,
			       double least);
void ranking_release(struct ranking *ranking);

/* For a pass over the lines, at `index`: sorting has scattered their keys all over memory. */
static inline void load_keys_ahead(const struct grouping *grouping, const struct section *section,
				   size_t index)
{
	enum { AHEAD = 8 };
	if (index + 2 * AHEAD >= section->count)
		return;
	prefetch(row_values(grouping, section->lines[index + 2 * AHEAD].row));
	const value_id *values = row_values(grouping, section->lines[index + AHEAD].row);
	for (size_t key = 1; key < grouping->keys.count; key++)
		prefetch(&grouping->keys.items[key]->values.strings.items[values[key]]);
}

struct line line_of_row(struct grouping *grouping, uint32_t row);

static inline double percent_of(double weight, uint64_t whole)
{
	return whole ? 100.0 * weight / (double)whole : 0;
}

/* The part of a line that has this value of --columns. Its row is NO_ROW when it is empty. */
struct line line_part(struct grouping *grouping, const struct line *line, value_id column);
