#include "output/svg/track_rows.h"

#include <math.h>

enum { COUNTER_HEIGHT = 36, MARKER_LOOKS = 4 };

static struct chart_item *add_entry(struct chart *chart, const struct track *track,
				    const struct track_entry *entry)
{
	uint64_t begin = axis_place_time(chart->axis, track->segment, entry->pid, entry->begin);
	uint64_t end = axis_place_time(chart->axis, track->segment, entry->pid,
				       entry->begin + entry->length);
	return chart_add_item(chart, (struct span){ begin, MAX(begin, end) });
}

/* The same for a name with other numbers. */
static uint32_t marker_look(struct chart *chart, struct text name)
{
	unsigned sum = 0;
	for (size_t i = 0; i < name.size; i++)
		sum += name.at[i] >= 'a' && name.at[i] <= 'z' ? (unsigned)name.at[i] : 0;
	buffer_printf(&chart->text, "m%u", sum % MARKER_LOOKS);
	return chart_take_text(chart);
}

static void add_marker(struct chart *chart, const struct tracks *tracks,
		       const struct track_entry *marker)
{
	const struct track *track = track_at(tracks, marker->track);
	struct text name = string_table_text(&tracks->names, marker->name);
	struct chart_box box = { marker->row * MARKER_HEIGHT, MARKER_HEIGHT - 1,
				 .look = marker_look(chart, name),
				 .value = (double)marker->length };
	box.name = chart_name(chart, name);
	add_entry(chart, track, marker);
	chart_add_box(chart, box);
	if (track->kind == KIND_JOB && marker->value > 0)
		chart_add_box(chart,
			      (struct chart_box){
				      .name = chart_name(chart, TEXT("the queue, before it ran")),
				      .value = marker->value });
}

/* Returns a note on their range. */
static uint32_t add_values(struct chart *chart, const struct tracks *tracks, size_t index)
{
	const struct track_entry *values = track_entries_of(tracks, index);
	size_t count = tracks->extents.items[index].count;
	double low = 0, high = 0;
	for (size_t i = 0; i < count; i++) {
		low = fmin(low, values[i].value);
		high = fmax(high, values[i].value);
	}
	uint32_t look = chart_name(chart, TEXT("level"));
	for (size_t i = 0; i < count; i++) {
		double share =
			high > low ? (values[i].value / 2 - low / 2) / (high / 2 - low / 2) : 0;
		double height = fmax(COUNTER_HEIGHT * share, 1);
		add_entry(chart, track_at(tracks, index), &values[i]);
		chart_add_box(chart, (struct chart_box){ COUNTER_HEIGHT - height, height, look, 0,
							 values[i].value });
	}
	buffer_printf(&chart->text, "%.10g to %.10g", low, high);
	return chart_take_text(chart);
}

void add_track_row(struct chart *chart, const struct tracks *tracks, size_t index)
{
	const struct track *track = track_at(tracks, index);
	const struct track_extent *extent = &tracks->extents.items[index];
	bool is_counter = track->kind == KIND_COUNTER;
	struct chart_row *row =
		chart_add_row(chart, is_counter ? CHART_COUNTER : CHART_MARKERS,
			      is_counter ? COUNTER_HEIGHT : extent->rows * MARKER_HEIGHT);
	row->title = chart_name(chart, string_table_text(&tracks->names, track->name));
	row->tid = track->tid;
	row->segment = track->segment;
	row->is_gpu = track->kind == KIND_JOB;
	if (row->is_gpu)
		row->note = chart_name(
			chart, TEXT("each job is named after the thread that submitted it"));
	if (is_counter)
		row->note = add_values(chart, tracks, index);
	for (size_t i = 0; !is_counter && i < extent->count; i++)
		add_marker(chart, tracks, &track_entries_of(tracks, index)[i]);
}

struct candidate {
	size_t index, entries;
	bool is_gpu;
};

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	if (a->is_gpu != b->is_gpu)
		return COMPARE(b->is_gpu, a->is_gpu);
	return a->entries != b->entries ? COMPARE(b->entries, a->entries)
					: COMPARE(a->index, b->index);
}

size_t add_other_track_rows(struct chart *chart, const struct tracks *tracks, size_t most)
{
	ARRAY(struct candidate) others = { 0 };
	for (size_t i = 0; i < tracks->table.count; i++)
		if (track_at(tracks, i)->tid == NO_ID && tracks->extents.items[i].count)
			ARRAY_PUSH(others,
				   (struct candidate){ i, tracks->extents.items[i].count,
						       track_at(tracks, i)->kind == KIND_JOB });
	ARRAY_SORT(others, compare_candidates);
	for (size_t i = 0; i < MIN(others.count, most); i++)
		add_track_row(chart, tracks, others.items[i].index);
	free(others.items);
	return others.count;
}
