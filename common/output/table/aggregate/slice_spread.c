#include "output/table/aggregate/slice_spread.h"

#include <math.h>

#include "base/radix_sort.h"

const char *const spread_figure_names[SPREAD_FIGURES] = { "mean", "p50", "p95", "p99", "max" };

struct cell {
	uint32_t row, slice;
};

/* At a slice: the row's own weight in it, and how many more repeats fill it than the one before. */
struct row_change {
	struct cell cell;
	uint64_t weight;
	int64_t repeats;
};

struct row_repeat {
	uint32_t row;
	struct span span;
};

/* So many slices have this weight. */
struct weight_count {
	uint64_t weight, slices;
};

typedef ARRAY(struct weight_count) weight_list;

struct slice_spread {
	const struct stream_view *view;
	struct memo slices; /* by context */

	/* Of this segment. */
	ARRAY(struct row_change) changes;
	ARRAY(uint32_t) last_changes; /* by row, plus one */
	ARRAY(struct row_repeat) repeats;
	ARRAY(struct slice_end) ends;

	ARRAY(weight_list) rows;	 /* each row's weights in the whole slices that have it */
	ARRAY(uint32_t) used;		 /* the rows that have any */
	const struct grouping *grouping; /* which counts the slices */
};

struct slice_spread *slice_spread_create(struct stream_view *view)
{
	struct slice_spread *spread = NEW(struct slice_spread);
	spread->view = view;
	return spread;
}

void slice_spread_destroy(struct slice_spread *spread)
{
	for (size_t i = 0; i < spread->rows.count; i++)
		free(spread->rows.items[i].items);
	free(spread->rows.items);
	free(spread->used.items);
	free(spread->changes.items);
	free(spread->last_changes.items);
	free(spread->repeats.items);
	free(spread->ends.items);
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

void slice_spread_add(struct slice_spread *spread, const struct sample *sample, uint32_t row,
		      uint64_t weight)
{
	uint32_t slice =
		slice_in_context(spread->view->dictionary, &spread->slices, sample->context);
	if (slice == NO_FRAME)
		fail_unsliced(spread);
	if (row == NO_ROW)
		return;
	ARRAY_EXTEND(spread->last_changes, (size_t)row + 1);
	uint32_t *last = &spread->last_changes.items[row];
	if (!*last || spread->changes.items[*last - 1].cell.slice != slice) {
		ARRAY_PUSH(spread->changes, (struct row_change){ { row, slice } });
		*last = (uint32_t)spread->changes.count;
	}
	spread->changes.items[*last - 1].weight += weight;
}

void slice_spread_add_repeat(struct slice_spread *spread, uint32_t row, struct span span)
{
	ARRAY_PUSH(spread->repeats, (struct row_repeat){ row, span });
}

void slice_spread_note_end(struct slice_spread *spread, struct slice_end end)
{
	ARRAY_PUSH(spread->ends, end);
}

/* The number of noted slices that end by this time. */
static size_t count_ends(const struct slice_spread *spread, uint64_t time)
{
	size_t low = 0, high = spread->ends.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (spread->ends.items[middle].span.end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_changes_of(struct slice_spread *spread, struct row_repeat repeat)
{
	size_t first = count_ends(spread, repeat.span.begin),
	       end = count_ends(spread, repeat.span.end);
	if (first == end)
		return;
	struct cell from = { repeat.row, (uint32_t)spread->ends.items[first].slice };
	struct cell past = { repeat.row, (uint32_t)spread->ends.items[end - 1].slice + 1 };
	ARRAY_PUSH(spread->changes, (struct row_change){ from, 0, 1 });
	ARRAY_PUSH(spread->changes, (struct row_change){ past, 0, -1 });
}

/* Puts the repeats among the changes, and those in order of row and slice. */
static void order_changes(struct slice_spread *spread)
{
	for (size_t i = 0; i < spread->changes.count; i++) {
		if (spread->changes.items[i].cell.slice >= spread->view->segment.slices)
			stream_fail(spread->view, "a sample's slice is past the count in span:, so "
						  "the stream is damaged; make it again");
		spread->last_changes.items[spread->changes.items[i].cell.row] = 0;
	}
	for (size_t i = 0; i < spread->repeats.count; i++)
		add_changes_of(spread, spread->repeats.items[i]);
	size_t count = spread->changes.count;
	if (!count)
		return;
	struct keyed_index *order = allocate(2 * count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++) {
		struct cell cell = spread->changes.items[i].cell;
		order[i] = (struct keyed_index){ (uint64_t)cell.row << 32 | cell.slice, i };
	}
	radix_sort(order, order + count, count);
	spread->changes.items =
		rearrange(spread->changes.items, sizeof(struct row_change), order, count);
	spread->changes.capacity = count;
	free(order);
}

/* What a repeat adds in a slice, and for how many slices from there on that holds. */
struct slice_fill {
	uint64_t length; /* 0 if it is not whole */
	uint32_t alike;
};

static struct slice_fill *list_fills(const struct slice_spread *spread,
				     const struct grouping *grouping)
{
	size_t count = (size_t)spread->view->segment.slices;
	struct slice_fill *fills = allocate(count + 1, sizeof(*fills));
	for (size_t i = 0; i < spread->ends.count; i++) {
		struct slice_end end = spread->ends.items[i];
		if (end.slice < count && frame_counter_is_whole(&grouping->frames, end.slice))
			fills[end.slice].length = end.span.end - end.span.begin;
	}
	for (size_t i = count; i--;)
		fills[i].alike =
			1 + (fills[i].length == fills[i + 1].length ? fills[i + 1].alike : 0);
	return fills;
}

static void add_weight(struct slice_spread *spread, uint32_t row, struct weight_count more)
{
	if (!more.weight)
		return;
	ARRAY_EXTEND(spread->rows, (size_t)row + 1);
	if (!spread->rows.items[row].count)
		ARRAY_PUSH(spread->used, row);
	ARRAY_PUSH(spread->rows.items[row], more);
}

void slice_spread_end_segment(struct slice_spread *spread, const struct grouping *grouping)
{
	const struct segment *segment = &spread->view->segment;
	if (!segment->slices && segment->samples)
		fail_unsliced(spread);
	order_changes(spread);
	struct slice_fill *fills = list_fills(spread, grouping);
	const struct row_change *changes = spread->changes.items;
	uint64_t repeats = 0;
	for (size_t i = 0, count = spread->changes.count; i < count;) {
		struct cell cell = changes[i].cell;
		uint64_t weight = 0;
		for (; i < count && !memcmp(&changes[i].cell, &cell, sizeof(cell)); i++) {
			weight += changes[i].weight;
			repeats += (uint64_t)changes[i].repeats;
		}
		if (cell.slice < segment->slices &&
		    frame_counter_is_whole(&grouping->frames, cell.slice))
			add_weight(spread, cell.row,
				   (struct weight_count){
					   weight + repeats * fills[cell.slice].length, 1 });
		uint64_t end = repeats ? MIN(changes[i].cell.slice, segment->slices) : 0;
		for (uint64_t slice = cell.slice + 1, alike; slice < end; slice += alike) {
			alike = MIN(fills[slice].alike, end - slice);
			add_weight(spread, cell.row,
				   (struct weight_count){ repeats * fills[slice].length, alike });
		}
	}
	free(fills);
	spread->changes.count = spread->repeats.count = spread->ends.count = 0;
}

/* Rising, and each weight once. */
static void sort_weights(weight_list *list)
{
	size_t count = list->count;
	struct keyed_index *order = allocate(2 * count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed_index){ list->items[i].weight, i };
	radix_sort(order, order + count, count);
	weight_list sorted = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (!i || order[i].key != order[i - 1].key)
			ARRAY_PUSH(sorted, (struct weight_count){ order[i].key, 0 });
		sorted.items[sorted.count - 1].slices += list->items[order[i].index].slices;
	}
	free(order);
	free(list->items);
	*list = sorted;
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
		sort_weights(&spread->rows.items[spread->used.items[i]]);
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
	uint64_t below = series.slices;
	for (size_t i = series.weights.count; i--;) {
		below -= MIN(below, series.weights.items[i].slices);
		if (rank > below)
			return series.weights.items[i].weight;
	}
	return 0;
}

static long double mean_of(struct series series)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < series.weights.count; i++)
		sum += series.weights.items[i].weight * series.weights.items[i].slices;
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
	double squares = 0, zeros = slices;
	for (size_t i = 0; i < series.weights.count; i++) {
		struct weight_count some = series.weights.items[i];
		squares += (double)some.slices * pow((double)some.weight - mean, 2);
		zeros -= (double)some.slices;
	}
	squares += zeros * mean * mean;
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
