#include "output/svg/axis.h"

static void add_slices(struct axis *axis, uint32_t index)
{
	const struct logged_segment *segment = &axis->log->segments.items[index];
	struct series series = { index, .count = segment->slices };
	if (!series.count)
		return;
	for (size_t row = segment->first_row; row < segment->end_row; row++) {
		if (axis->frames->surfaces.count)
			series.surface = &axis->frames->surfaces
						  .items[axis->frames->rows.items[row].surface];
		series.count = MAX(series.count, row - segment->first_row + 1);
		ARRAY_PUSH(series.rows, (uint32_t)row);
		axis->series_of[row] = (uint32_t)axis->series.count + 1;
	}
	ARRAY_PUSH(axis->series, series);
}

static void add_surfaces(struct axis *axis, uint32_t index, uint32_t *series_of_surface)
{
	const struct logged_segment *segment = &axis->log->segments.items[index];
	for (size_t i = segment->first_row; i < segment->end_row; i++) {
		const struct frame_row *row = &axis->frames->rows.items[i];
		if (!row->is_whole)
			continue;
		uint32_t *known = &series_of_surface[row->surface];
		if (!*known) {
			ARRAY_PUSH(axis->series,
				   (struct series){ index,
						    &axis->frames->surfaces.items[row->surface],
						    .first = row->number });
			*known = (uint32_t)axis->series.count;
		}
		struct series *series = &axis->series.items[*known - 1];
		uint64_t end = MAX(series->first + series->count, row->number + 1ULL);
		series->first = MIN(series->first, row->number);
		series->count = end - series->first;
		ARRAY_PUSH(series->rows, (uint32_t)i);
		axis->series_of[i] = *known;
	}
}

struct axis axis_create(const struct sample_log *log, const struct frame_table *frames)
{
	struct axis axis = { log, frames,
			     .series_of = allocate(frames->rows.count, sizeof(uint32_t)) };
	uint32_t *series_of_surface = allocate(frames->surfaces.count, sizeof(uint32_t));
	for (uint32_t i = 0; i < log->segments.count; i++) {
		if (log->segments.items[i].has_frames)
			add_surfaces(&axis, i, series_of_surface);
		else
			add_slices(&axis, i);
	}
	for (size_t i = 0; i < axis.series.count; i++) {
		struct series *series = &axis.series.items[i];
		series->offset = axis.frame_count;
		axis.frame_count += series->count;
		for (size_t j = 0; j < series->rows.count; j++) {
			series->judged += frames->rows.items[series->rows.items[j]].counts;
			series->slow += frame_is_slow(&frames->rows.items[series->rows.items[j]]);
		}
	}
	free(series_of_surface);
	return axis;
}

void axis_release(struct axis *axis)
{
	for (size_t i = 0; i < axis->series.count; i++)
		free(axis->series.items[i].rows.items);
	free(axis->series.items);
	free(axis->series_of);
}

static uint64_t place_number(const struct series *series, uint64_t number)
{
	return (series->offset + number - series->first) * FRAME_UNITS;
}

/* The first series of the segment, or the end of the list. */
static size_t first_series(const struct axis *axis, uint32_t segment)
{
	size_t low = 0;
	for (size_t high = axis->series.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (axis->series.items[middle].segment < segment)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool axis_place_entry(const struct axis *axis, const struct log_entry *entry, uint64_t *place)
{
	uint32_t segment = entry_segment(axis->log, entry), row = entry_row(axis->log, entry);
	if (!axis->is_frames)
		*place = entry->begin;
	else if (!axis->log->segments.items[segment].has_frames)
		*place = place_number(&axis->series.items[first_series(axis, segment)],
				      entry->slice);
	else if (row != NO_FRAME && axis->series_of[row])
		*place = place_number(&axis->series.items[axis->series_of[row] - 1],
				      axis->frames->rows.items[row].number);
	else
		return false;
	return true;
}

struct span axis_place_frame(const struct axis *axis, const struct series *series,
			     const struct frame_row *row)
{
	if (axis->is_frames)
		return (struct span){ place_number(series, row->number),
				      place_number(series, row->number + 1ULL) };
	return (struct span){ logged_time(axis->log, series->segment, row->span.begin),
			      logged_time(axis->log, series->segment, row->span.end) };
}

/* Time passes evenly across a frame's bar, and not at all between frames. */
static uint64_t place_among(const struct axis *axis, const struct series *series, uint64_t time)
{
	size_t ended = 0;
	for (size_t high = series->rows.count; ended < high;) {
		size_t middle = ended + (high - ended) / 2;
		if (axis->frames->rows.items[series->rows.items[middle]].span.end <= time)
			ended = middle + 1;
		else
			high = middle;
	}
	if (ended == series->rows.count)
		return place_number(series, series->first + series->count);
	const struct frame_row *row = &axis->frames->rows.items[series->rows.items[ended]];
	uint64_t place = place_number(series, row->number);
	if (time <= row->span.begin)
		return place;
	return place + (uint64_t)((double)(time - row->span.begin) / (double)frame_length(row) *
				  FRAME_UNITS);
}

uint64_t axis_place_time(const struct axis *axis, uint32_t segment, int64_t pid, uint64_t time)
{
	if (!axis->is_frames)
		return logged_time(axis->log, segment, time);
	const struct series *best = NULL;
	for (size_t i = first_series(axis, segment);
	     i < axis->series.count && axis->series.items[i].segment == segment; i++) {
		const struct series *series = &axis->series.items[i];
		bool is_own = series->surface && series->surface->pid == pid;
		bool had_own = best && best->surface && best->surface->pid == pid;
		if (!best || is_own > had_own || (is_own == had_own && series->count > best->count))
			best = series;
	}
	return best ? place_among(axis, best, time) : 0;
}

void add_series_name(struct buffer *out, const struct axis *axis, const struct series *series,
		     bool names_process)
{
	const struct surface *surface = series->surface;
	size_t start = out->size;
	if (surface && !surface->is_sliced) {
		if (names_process && !text_is(surface->process, "-"))
			buffer_add(out, surface->process);
		else if (names_process && surface->pid != NO_ID)
			buffer_printf(out, "pid %" PRId64, surface->pid);
		struct text name = surface->source == SOURCE_MARKER
					   ? surface->name
					   : brief_surface_name(surface->name);
		if (!text_is(name, "-"))
			buffer_printf(out, "%s%.*s", out->size > start ? ": " : "", TEXT_ARG(name));
	}
	if (axis->log->segments.count > 1)
		buffer_printf(out, "%srecording %u", out->size > start ? ", " : "",
			      series->segment + 1);
}

void axis_write(const struct axis *axis, struct json_writer *json, const char *key)
{
	struct buffer name = { 0 };
	json_open(json, key, '{');
	json_number(json, "size", axis_size(axis));
	json_number(json, "frameUnits", axis->is_frames ? FRAME_UNITS : 0);
	json_string(json, "noun", axis->frames->has_frames ? TEXT("frame") : TEXT("slice"));
	json_open(json, "series", '[');
	for (size_t i = 0; axis->is_frames && i < axis->series.count; i++) {
		const struct series *series = &axis->series.items[i];
		name.size = 0;
		add_series_name(&name, axis, series, true);
		json_open(json, NULL, '{');
		json_string(json, "name", buffer_text(&name));
		json_number(json, "segment", series->segment);
		json_number(json, "offset", series->offset);
		json_number(json, "first", series->first);
		json_number(json, "count", series->count);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
	buffer_release(&name);
}
