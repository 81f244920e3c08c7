/* --per slice: how each row's weight is spread across the whole slices. */
#pragma once

#include "output/table/aggregate/grouping.h"
#include "stream/repeat.h"

struct slice_spread *slice_spread_create(struct stream_view *view);
void slice_spread_destroy(struct slice_spread *spread);

/* Every sample, with NO_ROW for one that is in no row. Fails when it has no slice. */
void slice_spread_add(struct slice_spread *spread, const struct sample *sample, uint32_t row,
		      uint64_t weight);
/* A row that fills each slice whose end is noted within the span. */
void slice_spread_add_repeat(struct slice_spread *spread, uint32_t row, struct span span);
void slice_spread_note_end(struct slice_spread *spread, struct slice_end end);
/* At the end of each segment, after the grouping. Slices that are not whole are left out. */
void slice_spread_end_segment(struct slice_spread *spread, const struct grouping *grouping);
/* Before the figures: fails when the grouping, or an input that is a key of it, has no whole slice.
 */
void slice_spread_finish(struct slice_spread *spread, const struct grouping *grouping);
/* Forgets all slices. */
void slice_spread_restart(struct slice_spread *spread);

enum { SPREAD_MEAN, SPREAD_P50, SPREAD_P95, SPREAD_P99, SPREAD_MAX, SPREAD_FIGURES };
#define SPREAD_FIGURE_NAMES "mean|p50|p95|p99|max"
extern const char *const spread_figure_names[SPREAD_FIGURES];

/* Percentiles go by nearest rank, and a slice without the row counts as zero. */
void slice_spread_figures(const struct slice_spread *spread, uint32_t row,
			  long double figures[SPREAD_FIGURES]);
/* The standard error of one figure, judged by how the slices differ. */
double slice_spread_error(const struct slice_spread *spread, uint32_t row, int figure);
