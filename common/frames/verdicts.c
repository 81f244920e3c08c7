/* Judges the table of frames: everything that needs a surface's median or its usual gap. */
#include "base/radix_sort.h"
#include "frames/table.h"

enum {
	LONE_BUDGET = 50000000, /* ns, for a surface that never finished a frame after its first */
	LONGEST_GAP = 64,	/* in periods; a longer one is never the usual one */
	RECENT_FRAMES = 128,
	RECENT_STEP = 16, /* frames between two looks at the recent ones */
};

typedef ARRAY(struct keyed_index) keyed_rows;

static void sort_keyed(keyed_rows *list)
{
	struct keyed_index *spare = reallocate(NULL, list->count + 1, sizeof(*spare));
	if (list->count)
		radix_sort(list->items, spare, list->count);
	free(spare);
}

static uint64_t take_median(keyed_rows *list)
{
	sort_keyed(list);
	uint64_t median = list->count ? list->items[percentile_rank(list->count, 50) - 1].key : 0;
	list->count = 0;
	return median;
}

static struct frame_row *row_at(const struct frame_table *table, const struct surface *surface,
				size_t i)
{
	return &table->rows.items[surface->rows.items[i]];
}

static bool is_regular(const struct frame_row *row)
{
	return !row->is_first && !row->is_unfinished;
}

/* From the start of a surface's frame to that of the next. False where there is no next. */
static bool find_step(const struct frame_table *table, const struct surface *surface, size_t i,
		      uint64_t *step)
{
	const struct frame_row *row = row_at(table, surface, i), *next = row + 1;
	if (!surface->is_sliced)
		next = i + 1 < surface->rows.count ? row_at(table, surface, i + 1) : NULL;
	else if (next == table->rows.items + table->rows.count || !next->slice)
		next = NULL;
	if (!next || !is_regular(row) || next->span.begin < row->span.begin)
		return false;
	*step = next->span.begin - row->span.begin;
	return true;
}

static uint64_t budget_from_medians(uint64_t length, uint64_t step)
{
	return MAX(checked_add(length, length / 2), step);
}

uint64_t default_budget(const struct span *frames, size_t count)
{
	keyed_rows scratch = { 0 };
	for (size_t i = 0; i < count; i++)
		ARRAY_PUSH(scratch, (struct keyed_index){ frames[i].end - frames[i].begin });
	uint64_t length = take_median(&scratch);
	for (size_t i = 1; i < count; i++)
		ARRAY_PUSH(scratch, (struct keyed_index){ frames[i].begin - frames[i - 1].begin });
	uint64_t step = take_median(&scratch);
	free(scratch.items);
	return count ? budget_from_medians(length, step) : LONE_BUDGET;
}

static void find_budget(const struct frame_table *table, struct surface *surface,
			keyed_rows *scratch)
{
	for (size_t i = 0; i < surface->rows.count; i++)
		if (is_regular(row_at(table, surface, i)))
			ARRAY_PUSH(*scratch,
				   (struct keyed_index){ frame_length(row_at(table, surface, i)) });
	bool is_lone = !scratch->count;
	surface->typical = take_median(scratch);
	double time = 0;
	for (size_t i = 0; i < surface->rows.count; i++) {
		uint64_t step;
		if (!find_step(table, surface, i, &step))
			continue;
		ARRAY_PUSH(*scratch, (struct keyed_index){ step });
		time += (double)step;
	}
	surface->rate = time > 0 ? (double)scratch->count * 1e9 / time : 0;
	surface->usual_step = take_median(scratch);
	surface->budget = table->has_budget ? table->budget
			  : is_lone	    ? LONE_BUDGET
				    : budget_from_medians(surface->typical, surface->usual_step);
}

static uint64_t in_periods(const struct frame_row *row, uint64_t time)
{
	return (time + row->period / 2) / row->period;
}

/* The commonest gap of some frames, in periods; of two as common, the shorter. */
static uint64_t commonest_gap(const struct frame_table *table, const struct keyed_index *rows,
			      size_t count)
{
	size_t votes[LONGEST_GAP + 1] = { 0 }, best = 1;
	for (size_t i = 0; i < count; i++) {
		const struct frame_row *row = &table->rows.items[rows[i].index];
		if (in_periods(row, row->gap) <= LONGEST_GAP)
			votes[in_periods(row, row->gap)]++;
	}
	for (size_t gap = 2; gap <= LONGEST_GAP; gap++)
		if (votes[gap] > votes[best])
			best = gap;
	return best;
}

/* Each refresh rate has its own usual gap. Periods within a tenth of each other are one rate. */
static void find_usual_gaps(struct frame_table *table, struct surface *surface, keyed_rows *scratch)
{
	double shown = 0, time = 0;
	for (size_t i = 0; i < surface->rows.count; i++) {
		const struct frame_row *row = row_at(table, surface, i);
		if (row->period)
			ARRAY_PUSH(*scratch,
				   (struct keyed_index){ row->period, surface->rows.items[i] });
		shown += row->gap != 0;
		time += row->gap;
	}
	if (surface->has_screen)
		surface->rate = time > 0 ? shown * 1e9 / time : 0;
	sort_keyed(scratch);
	const struct keyed_index *rows = scratch->items;
	for (size_t first = 0, end = 0, most = 0; first < scratch->count; first = end) {
		while (end < scratch->count && rows[end].key <= rows[first].key * 11 / 10)
			end++;
		uint64_t gap = commonest_gap(table, rows + first, end - first);
		for (size_t i = first; i < end; i++)
			table->rows.items[rows[i].index].usual_gap =
				(uint32_t)MIN(gap * rows[i].key, UINT32_MAX);
		if (end - first > most) {
			most = end - first;
			surface->period = rows[first + percentile_rank(most, 50) - 1].key;
			surface->usual_gap = gap * surface->period;
		}
	}
	scratch->count = 0;
}

static bool is_judged_by_budget(const struct frame_table *table, const struct surface *surface,
				const struct frame_row *row)
{
	return table->has_budget ||
	       (row->recorded == VERDICT_OPEN && (!surface->has_screen || row->is_unfinished));
}

static void judge_row(const struct frame_table *table, struct surface *surface,
		      struct frame_row *row)
{
	row->is_seen = row->period && in_periods(row, row->gap) > in_periods(row, row->usual_gap);
	bool uses_budget = is_judged_by_budget(table, surface, row);
	if (row->is_first)
		row->verdict = VERDICT_ON_TIME;
	else if (uses_budget)
		row->verdict = frame_length(row) > surface->budget ? VERDICT_LATE : VERDICT_ON_TIME;
	else if (row->recorded == VERDICT_OPEN)
		row->verdict = row->is_seen ? VERDICT_LATE : VERDICT_ON_TIME;
	else
		row->verdict = row->recorded;
	row->counts = !row->is_unfinished || row->verdict >= VERDICT_LATE ||
		      surface->source == SOURCE_STARTUP;
	surface->uses_budget |= uses_budget && row->counts;
}

static void put_in_time_order(const struct frame_table *table, struct surface *surface,
			      keyed_rows *scratch)
{
	for (size_t i = 0; i < surface->rows.count; i++)
		ARRAY_PUSH(*scratch, (struct keyed_index){ row_at(table, surface, i)->span.begin,
							   surface->rows.items[i] });
	sort_keyed(scratch);
	for (size_t i = 0; i < scratch->count; i++)
		surface->rows.items[i] = scratch->items[i].index;
	scratch->count = 0;
}

static void list_lengths(const struct frame_table *table, struct surface *surface,
			 keyed_rows *scratch)
{
	for (size_t i = 0; i < surface->rows.count; i++)
		if (!row_at(table, surface, i)->is_first || surface->rows.count == 1)
			ARRAY_PUSH(*scratch,
				   (struct keyed_index){ frame_length(row_at(table, surface, i)) });
	sort_keyed(scratch);
	for (size_t i = 0; i < scratch->count; i++)
		ARRAY_PUSH(surface->lengths, scratch->items[i].key);
	scratch->count = 0;
}

static void judge_surface(struct frame_table *table, struct surface *surface, keyed_rows *scratch)
{
	if (!surface->is_sliced)
		put_in_time_order(table, surface, scratch);
	find_budget(table, surface, scratch);
	find_usual_gaps(table, surface, scratch);
	size_t kept = 0;
	for (size_t i = 0; i < surface->rows.count; i++) {
		struct frame_row *row = row_at(table, surface, i);
		judge_row(table, surface, row);
		if (!row->counts)
			continue;
		surface->rows.items[kept++] = surface->rows.items[i];
		surface->slow += frame_is_slow(row);
		surface->late += row->verdict == VERDICT_LATE;
		surface->stuffed += row->verdict == VERDICT_STUFFED;
		surface->seen += row->is_seen;
	}
	surface->rows.count = kept;
	list_lengths(table, surface, scratch);
}

void frame_table_judge(struct frame_table *table)
{
	keyed_rows scratch = { 0 };
	for (size_t i = 0; i < table->surfaces.count; i++) {
		struct surface *surface = &table->surfaces.items[i];
		judge_surface(table, surface, &scratch);
		table->count += surface->rows.count;
		table->slow += surface->slow;
	}
	free(scratch.items);
}

void frame_table_judge_early(struct frame_table *table, uint32_t index, struct surface *recent)
{
	struct frame_row *row = &table->rows.items[index];
	const struct surface *surface = &table->surfaces.items[row->surface];
	size_t count = surface->rows.count;
	recent->has_screen = surface->has_screen;
	recent->source = surface->source;
	if (count <= RECENT_STEP || count % RECENT_STEP == 0 || !recent->rows.count) {
		keyed_rows scratch = { 0 };
		recent->rows.count = 0;
		for (size_t i = count - MIN(count, RECENT_FRAMES); i < count; i++)
			ARRAY_PUSH(recent->rows, surface->rows.items[i]);
		find_budget(table, recent, &scratch);
		find_usual_gaps(table, recent, &scratch);
		free(scratch.items);
	}
	row->usual_gap = (uint32_t)MIN(MAX(recent->usual_gap, row->period), UINT32_MAX);
	judge_row(table, recent, row);
}

int64_t frame_overrun(const struct frame_table *table, const struct frame_row *row)
{
	const struct surface *surface = &table->surfaces.items[row->surface];
	if (is_judged_by_budget(table, surface, row))
		return (int64_t)(frame_length(row) - surface->budget);
	if (row->deadline != NO_TIME)
		return (int64_t)(row->span.end - row->deadline);
	return row->gap ? (int64_t)row->gap - row->usual_gap : 0;
}
