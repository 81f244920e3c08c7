#include "output/table/aggregate/slice_spread.h"

#include <math.h>

#include "base/limits.h"

const char *const spread_figure_names[SPREAD_FIGURES] = { "mean", "p50", "p95", "p99", "max" };

struct cell {
	uint32_t row, slice;
};

typedef ARRAY(uint64_t) weight_list;

struct slice_spread {
	const struct stream_view *view;
	key_id key;
	struct memo slices;	  /* by context, plus one */
	struct tuple_table cells; /* of this segment */
	weight_list cell_weights;
	ARRAY(weight_list) rows;	 /* each row's weights in the whole slices that have it */
	ARRAY(uint32_t) used;		 /* the rows that have any */
	const struct grouping *grouping; /* which counts the slices */
};

struct slice_spread *slice_spread_create(struct stream_view *view)
{
	struct slice_spread *spread = NEW(struct slice_spread);
	spread->view = view;
	spread->key = intern_label_key(view->dictionary, TEXT(SLICE_LABEL));
	return spread;
}

void slice_spread_destroy(struct slice_spread *spread)
{
	for (size_t i = 0; i < spread->rows.count; i++)
		free(spread->rows.items[i].items);
	free(spread->rows.items);
	free(spread->used.items);
	free(spread->cell_weights.items);
	tuple_table_release(&spread->cells);
	memo_release(&spread->slices);
	free(spread);
}

static _Noreturn void fail_unsliced(const struct slice_spread *spread)
{
	stream_fail(
		spread->view,
		"--per slice needs slices; put sp-frames | sp-blame before it, or give --every, "
		"--split-at, --during or --between to the last sp-window, and do not merge");
}

static uint32_t slice_of(struct slice_spread *spread, context_id context)
{
	const struct dictionary *dictionary = spread->view->dictionary;
	uint32_t *known = memo_at(&spread->slices, dictionary, context);
	if (!*known) {
		name_id name = fields_find(dictionary, context_of(dictionary, context)->fields,
					   spread->key);
		uint64_t slice;
		if (!parse_decimal(name_text(dictionary, name), &slice) || slice >= LIMIT_SLICES)
			fail_unsliced(spread);
		*known = (uint32_t)slice + 1;
	}
	return *known - 1;
}

void slice_spread_add(struct slice_spread *spread, const struct sample *sample, uint32_t row,
		      uint64_t weight)
{
	struct cell cell = { row, slice_of(spread, sample->context) };
	if (row == NO_ROW)
		return;
	size_t index = tuple_table_intern(&spread->cells, &cell, sizeof(cell));
	ARRAY_EXTEND(spread->cell_weights, index + 1);
	spread->cell_weights.items[index] += weight;
}

void slice_spread_end_segment(struct slice_spread *spread, const struct grouping *grouping)
{
	const struct segment *segment = &spread->view->segment;
	if (!segment->slices && segment->samples)
		fail_unsliced(spread);
	const struct cell *cells = spread->cells.keys;
	for (size_t i = 0; i < spread->cells.count; i++) {
		if (cells[i].slice >= segment->slices)
			stream_fail(spread->view, "a sample's slice is past the count in span:");
		if (!frame_counter_is_whole(&grouping->frames, cells[i].slice))
			continue;
		ARRAY_EXTEND(spread->rows, (size_t)cells[i].row + 1);
		if (!spread->rows.items[cells[i].row].count)
			ARRAY_PUSH(spread->used, cells[i].row);
		ARRAY_PUSH(spread->rows.items[cells[i].row], spread->cell_weights.items[i]);
	}
	tuple_table_release(&spread->cells);
	spread->cell_weights.count = 0;
}

static int compare_weights(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void require_slices(const struct extent *extent, struct text input)
{
	if (!extent->whole_slices)
		fail("--per slice needs at least 3 slices%s%.*s, since the first and the last are "
		     "partial; make them shorter",
		     input.size ? " in " : "", TEXT_ARG(input));
}

void slice_spread_finish(struct slice_spread *spread, const struct grouping *grouping)
{
	if (key_is_time(grouping->keys.items[grouping->time_key]))
		fail("--per slice and the key time both divide time; give one of them");
	require_slices(&grouping->extent, TEXT(""));
	for (value_id i = 0; i < grouping->input_extents.count; i++)
		if (grouping->input_extents.items[i].segments)
			require_slices(
				&grouping->input_extents.items[i],
				key_value_text(grouping->keys.items[grouping->input_key], i));
	spread->grouping = grouping;
	for (size_t i = 0; i < spread->used.count; i++)
		ARRAY_SORT(spread->rows.items[spread->used.items[i]], compare_weights);
}

void slice_spread_restart(struct slice_spread *spread)
{
	while (spread->used.count)
		spread->rows.items[spread->used.items[--spread->used.count]].count = 0;
}

/* A row's weight in each whole slice, rising. The zeros are not stored. */
struct series {
	weight_list weights;
	uint64_t slices;
};

static struct series series_of(const struct slice_spread *spread, uint32_t row)
{
	return (struct series){ row < spread->rows.count ? spread->rows.items[row]
							 : (weight_list){ 0 },
				MAX(row_extent(spread->grouping, row)->whole_slices, 1) };
}

/* Ranks count from 1. */
static uint64_t weight_at(struct series series, uint64_t rank)
{
	uint64_t zeros = series.slices - series.weights.count;
	return series.weights.count && rank > zeros ? series.weights.items[rank - zeros - 1] : 0;
}

static long double mean_of(struct series series)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < series.weights.count; i++)
		sum += series.weights.items[i];
	return (long double)sum / series.slices;
}

static const unsigned percents[SPREAD_FIGURES] = { [SPREAD_P50] = 50, 95, 99, 100 };

static uint64_t rank_of(struct series series, int figure)
{
	return percentile_rank(series.slices, percents[figure]);
}

void slice_spread_figures(const struct slice_spread *spread, uint32_t row,
			  long double figures[SPREAD_FIGURES])
{
	struct series series = series_of(spread, row);
	figures[SPREAD_MEAN] = mean_of(series);
	for (int i = SPREAD_P50; i < SPREAD_FIGURES; i++)
		figures[i] = weight_at(series, rank_of(series, i));
}

static double error_of_mean(struct series series)
{
	double mean = (double)mean_of(series), slices = (double)series.slices;
	double squares = (slices - (double)series.weights.count) * mean * mean;
	for (size_t i = 0; i < series.weights.count; i++)
		squares += pow((double)series.weights.items[i] - mean, 2);
	return slices > 1 ? sqrt(squares / (slices - 1) / slices) : 0;
}

/*
 * The number of slices below a percentile is binomial, which tells between which ranks it lies 95
 * times in 100. The farther of the two counts, since sampled weights move in steps.
 */
double slice_spread_error(const struct slice_spread *spread, uint32_t row, int figure)
{
	enum { LEAST_RANKS = 3 }; /* so many slices are past a percentile where none was seen */
	const double normal_95 = 1.96;
	struct series series = series_of(spread, row);
	if (figure == SPREAD_MEAN)
		return error_of_mean(series);
	double share = (double)percents[figure] / 100;
	uint64_t reach =
		(uint64_t)ceil(normal_95 * sqrt((double)series.slices * share * (1 - share)));
	reach = MAX(reach, LEAST_RANKS);
	uint64_t rank = rank_of(series, figure), weight = weight_at(series, rank);
	uint64_t below = weight - weight_at(series, rank > reach ? rank - reach : 1);
	uint64_t above = weight_at(series, MIN(rank + reach, series.slices)) - weight;
	return (double)MAX(below, above) / normal_95;
}
