#include "frames/count.h"

#include <stdio.h>

#include "stream/record.h"

#define COUNT_RECORD "frame_count"

bool is_record_of_frames(const struct segment *segment, struct text record)
{
	return segment->is_traced &&
	       (record_is(record, "frame") || record_is(record, "frames_from") ||
		record_is(record, COUNT_RECORD));
}

static void set_surfaces(struct frame_count *count, struct text names)
{
	snprintf(count->surfaces, sizeof(count->surfaces), "%.*s", TEXT_ARG(names));
}

static void read_merged_count(struct frame_counter *counter, struct text record)
{
	struct text value;
	counter->has_merged_count =
		record_find(record, "count", &value) && parse_decimal(value, &counter->count.ended);
	if (record_find(record, "surfaces", &value))
		set_surfaces(&counter->count, value);
}

static void name_surfaces(struct frame_count *count, const struct frame_table *table)
{
	enum { MOST_NAMED = 3 };
	struct buffer names = { 0 };
	for (size_t i = 0; i < MIN(table->surfaces.count, MOST_NAMED); i++)
		buffer_printf(&names, "%s'%.*s' of %.*s", i ? ", " : "",
			      TEXT_BRIEF(table->surfaces.items[i].name),
			      TEXT_BRIEF(table->surfaces.items[i].process));
	if (table->surfaces.count > MOST_NAMED)
		buffer_printf(&names, " and %zu more", table->surfaces.count - MOST_NAMED);
	set_surfaces(count, buffer_text(&names));
	buffer_release(&names);
}

bool frame_counter_is_whole(const struct frame_counter *counter, uint64_t slice)
{
	const struct frame_table *table = &counter->table;
	if (!table->has_frames)
		return slice_is_whole(&table->view->segment, slice);
	return slice < table->rows.count && table->rows.items[slice].counts &&
	       !table->rows.items[slice].is_first;
}

static void count_frames(struct frame_counter *counter)
{
	struct frame_table *table = &counter->table;
	frame_table_judge(table);
	for (size_t i = 0; i < table->rows.count; i++) {
		counter->count.ended +=
			table->rows.items[i].is_whole && !table->rows.items[i].is_unfinished;
		counter->whole_slices += frame_counter_is_whole(counter, i);
	}
	if (table->surfaces.count > 1)
		name_surfaces(&counter->count, table);
}

static void count_slices(struct frame_counter *counter, const struct segment *segment)
{
	counter->whole_slices = whole_slice_count(segment);
	if (counter->has_merged_count)
		return;
	counter->count.is_from_slices = true;
	counter->count.is_missing = !segment->slices || segment->slice_length;
	counter->count.ended = segment->slices - (segment->slices && !segment->slices_are_whole);
}

void frame_counter_add(struct frame_counter *counter, const struct stream_view *view,
		       const struct stream_item *item)
{
	struct frame_table *table = &counter->table;
	if (item->kind == ITEM_BEGIN) {
		frame_counter_release(counter);
		table->view = view;
		frame_table_add_item(table, item);
	} else if (item->kind == ITEM_END && table->segment.has_frames) {
		frame_table_add_item(table, item);
		count_frames(counter);
	} else if (item->kind == ITEM_END) {
		count_slices(counter, &view->segment);
	} else if (item->kind == ITEM_RECORD && is_record_of_frames(&view->segment, item->record)) {
		if (record_is(item->record, COUNT_RECORD))
			read_merged_count(counter, item->record);
		else
			frame_table_add_item(table, item);
	}
}

void frame_counter_release(struct frame_counter *counter)
{
	frame_table_release(&counter->table);
	*counter = (struct frame_counter){ 0 };
}

void frame_count_add(struct frame_count *sum, const struct frame_count *more)
{
	sum->ended = checked_add(sum->ended, more->ended);
	sum->is_missing |= more->is_missing;
	sum->is_from_slices |= more->is_from_slices;
	if (!*sum->surfaces)
		set_surfaces(sum, text_of(more->surfaces));
}

double frame_count_require(const struct frame_count *count)
{
	if (count->is_missing)
		fail("--frames auto: the frames of an input are not known; put sp-frames after "
		     "sp-decode, or give their number");
	if (*count->surfaces)
		fail("--frames auto counts one surface's frames, and the input has %s; choose one "
		     "with sp-frames --app or --surface",
		     count->surfaces);
	if (!count->ended)
		fail("--frames auto: no frame ends in the window; widen it");
	return (double)count->ended;
}

bool build_frame_count_record(struct buffer *record, const struct frame_count *count)
{
	if (count->is_missing || count->is_from_slices)
		return false;
	record_start(record, COUNT_RECORD);
	record_add_number(record, "count", count->ended);
	if (*count->surfaces)
		record_add(record, "surfaces", text_of(count->surfaces));
	return true;
}
