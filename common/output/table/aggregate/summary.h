/* What sp-aggregate prints, for people and for programs. */
#pragma once

#include "output/table/aggregate/gaps.h"
#include "output/table/aggregate/ranking.h"
#include "output/table/aggregate/scale.h"
#include "output/table/aggregate/slice_spread.h"
#include "output/table/table_format.h"

struct summary {
	struct grouping *grouping;
	struct ranking ranking;
	struct scale scale;
	struct slice_spread *spread; /* or NULL */
	struct gaps gaps;
	bool is_tree, is_cumulative;
	double least; /* of --min, in percent */
};

static inline bool summary_is_inclusive(const struct summary *summary)
{
	return summary->is_tree || summary->grouping->settings.inclusive;
}

static inline uint32_t summary_depth(const struct summary *summary, const struct line *line)
{
	return summary->ranking.depths.items[line - summary->ranking.lines.items];
}

/* --cumulative: the weight of a section's lines so far, by the value of --within. Empty when
 * zeroed. */
typedef ARRAY(uint64_t) running_sums;
/* Adds the line, and returns the share in percent that is reached with it. */
double add_to_running_share(running_sums *sums, const struct grouping *grouping,
			    const struct line *line);

/* A heading and a table for each event, with units and bars. */
void write_readable_summary(const struct summary *summary, struct output *output);
/* One table of exact numbers, in any other format. */
void write_exact_summary(const struct summary *summary, enum table_format format,
			 struct output *output);

/*
 * Fast path: most lines of a long table have the very numbers of an earlier one, whose cells need
 * not be printed again. Zero it for each section, and ask about the lines in order.
 */
struct twin_finder {
	uint32_t lines_plus_one[1024]; /* by the hash of their numbers */
};

/* How many lines up there is one with the same numbers; 0 when none is known. */
size_t distance_to_twin(struct twin_finder *finder, const struct summary *summary,
			const struct section *section, size_t index);

/* The keys that lines are named by: all but the event and that of --columns. */
void add_key_columns(struct table *table, const struct grouping *grouping);
void add_key_cells(struct table *table, const struct grouping *grouping, uint32_t row);
