/* Sums markers, GPU jobs or counter values into rows, one for each combination of the keys' values.
 */
#pragma once

#include "match/key.h"

enum timed_family { THREAD_MARKERS, ASYNC_MARKERS, COUNTERS, GPU_JOBS, TIMED_FAMILIES };

struct marker_tally_settings {
	enum timed_family family;
	struct arguments by, where;
	bool shortens;
};

/* A marker's figures are in ns; a counter has only the first and the last three. */
enum figure {
	FIGURE_COUNT,
	FIGURE_TOTAL,
	FIGURE_SELF,
	FIGURE_QUEUED,
	FIGURE_P50,
	FIGURE_P95,
	FIGURE_P99,
	FIGURE_MIN,
	FIGURE_MEAN,
	FIGURE_MAX,
	FIGURES
};

struct marker_row {
	uint64_t count, total, self, queued;
	ARRAY(uint64_t) lengths; /* of markers; sorted by marker_tally_finish() */
	double min, max;	 /* of counters */
	long double sum, sum_by_time;
};

struct marker_tally {
	enum timed_family family;
	const struct stream_view *view;
	key_list keys;
	ARRAY(struct pattern *) conditions;
	struct tuple_table row_values;
	ARRAY(struct marker_row) rows;
	uint64_t seen[TIMED_FAMILIES], counted, unfinished;
};

struct marker_tally *marker_tally_create(struct stream_view *view,
					 const struct marker_tally_settings *settings);
/* Whether no key or pattern may name a field that only intervals have. */
bool marker_tally_reads_only_timed(const struct marker_tally *tally);
void marker_tally_add(struct marker_tally *tally, const struct sample *timed);
/* At the end of the input: checks the keys and patterns, and says what was left out. */
void marker_tally_finish(struct marker_tally *tally);
void marker_tally_destroy(struct marker_tally *tally);

long double marker_figure(const struct marker_tally *tally, uint32_t row, enum figure figure);

static inline value_id marker_row_value(const struct marker_tally *tally, uint32_t row, size_t key)
{
	return ((const value_id *)tally->row_values.keys)[row * tally->keys.count + key];
}
