/* Fills the table of frames. verdicts.c judges it. */
#include "frames/table.h"

#include "base/limits.h"
#include "base/protobuf.h"
#include "stream/fields.h"

/* In ns: samples this close to each other leave no doubt about the boundary between them. */
enum { NEGLIGIBLE_GAP = 500000 };

uint32_t slice_in_context(struct dictionary *dictionary, struct memo *known, context_id context)
{
	uint32_t *number = memo_at(known, dictionary, context);
	if (!*number) {
		key_id key = intern_key(dictionary, TEXT(LABEL_PREFIX SLICE_LABEL));
		name_id name =
			fields_find(dictionary, context_of(dictionary, context)->fields, key);
		uint64_t value;
		bool is_sliced =
			parse_decimal(name_text(dictionary, name), &value) && value < LIMIT_SLICES;
		*number = is_sliced ? (uint32_t)value + 2 : 1;
	}
	return *number - 2;
}

static uint32_t keep_text(struct frame_table *table, struct text text)
{
	return text.size ? 1 + string_table_intern(&table->texts, text) : 0;
}

static struct frame_row *row_of_slice(struct frame_table *table, uint64_t slice)
{
	ARRAY_EXTEND(table->rows, table->first + (size_t)slice + 1);
	return &table->rows.items[table->first + slice];
}

static void stretch_to_sample(struct frame_table *table, struct frame_row *row,
			      const struct sample *sample)
{
	const struct dictionary *dictionary = table->view->dictionary;
	bool is_wait = context_of(dictionary, sample->context)->off_cpu;
	uint64_t end = sample_end(dictionary, sample);
	if (!row->is_known)
		row->span = (struct span){ sample->time, end };
	if (end >= row->span.end)
		row->ends_wait = is_wait;
	row->span.begin = MIN(row->span.begin, sample->time);
	row->span.end = MAX(row->span.end, end);
	row->is_known = true;
	table->segment.has_waits |= is_wait;
}

static uint32_t keep_input(struct frame_table *table, const struct sample *sample)
{
	const struct dictionary *dictionary = table->view->dictionary;
	name_id input = context_of(dictionary, sample->context)->input;
	return input ? keep_text(table, name_text(dictionary, input)) : 0;
}

uint32_t frame_table_add_sample(struct frame_table *table, const struct sample *sample)
{
	uint32_t slice =
		slice_in_context(table->view->dictionary, &table->by_context, sample->context);
	if (!table->segment.input)
		table->segment.input = keep_input(table, sample);
	if (slice == NO_FRAME || sample->time == NO_TIME) {
		table->is_unsliced |= !table->segment.has_frames;
		return NO_FRAME;
	}
	struct frame_row *row = row_of_slice(table, slice);
	if (!row->input)
		row->input = keep_input(table, sample);
	if (!table->segment.has_records && !table->segment.has_frames)
		stretch_to_sample(table, row, sample);
	return (uint32_t)(table->first + slice);
}

/* `frame` is NULL for the surface of all slices. */
static uint32_t find_surface(struct frame_table *table, const struct frame_facts *frame)
{
	struct {
		uint64_t segment;
		int64_t pid;
		uint64_t name;
	} key = { .pid = NO_ID };
	if (frame) {
		key.segment = table->view->segment.number;
		key.pid = frame->pid;
		key.name = keep_text(table, frame->surface);
	}
	uint32_t index = tuple_table_intern(&table->surface_index, &key, sizeof(key));
	if (index == table->surfaces.count)
		ARRAY_PUSH(table->surfaces,
			   (struct surface){ .process = TEXT("-"),
					     .name = frame_text(table, (uint32_t)key.name),
					     .input = TEXT("-"),
					     .pid = key.pid,
					     .segment = key.segment,
					     .source = frame ? frame->source : SOURCE_MARKER,
					     .is_sliced = !frame });
	return index;
}

static void pack_phases(struct frame_table *table, const struct frame_facts *frame)
{
	uint64_t time = frame->span.begin;
	for (size_t i = 0; i < frame->phase_count; i++) {
		const struct phase *phase = &frame->phases[i];
		add_protobuf_varint(&table->phases, phase->kind);
		add_protobuf_varint(&table->phases, (uint64_t)phase->tid + 1);
		add_protobuf_varint(&table->phases, phase->span.end - time);
		time = phase->span.end;
	}
	if (table->phases.size > UINT32_MAX)
		fail("the input has too many frames; take a part of it with sp-window");
}

size_t frame_phases(const struct frame_table *table, const struct frame_row *row,
		    struct phase phases[PHASE_KINDS])
{
	if (!row->phase_count)
		return 0;
	struct cursor packed =
		cursor_over(text_after(buffer_text(&table->phases), row->first_phase));
	uint64_t time = row->span.begin;
	for (size_t i = 0; i < row->phase_count; i++) {
		phases[i].kind = (enum phase_kind)protobuf_varint(&packed);
		phases[i].tid = (int64_t)(protobuf_varint(&packed) - 1);
		phases[i].span.begin = time;
		phases[i].span.end = time += protobuf_varint(&packed);
	}
	return row->phase_count;
}

static uint32_t add_frame(struct frame_table *table, const struct frame_facts *frame)
{
	uint32_t index = (uint32_t)(table->first + frame->slice);
	struct frame_row *row = row_of_slice(table, frame->slice);
	table->has_frames = table->segment.has_frames = true;
	if (row->is_whole)
		return NO_FRAME;
	*row = (struct frame_row){
		.span = frame->span,
		.deadline = frame->deadline,
		.shown = frame->shown,
		.gpu_time = frame->gpu_time,
		.vsync_id = frame->vsync_id,
		.gap = (uint32_t)MIN(frame->gap, UINT32_MAX),
		.period = (uint32_t)MIN(frame->period, UINT32_MAX),
		.slice = (uint32_t)frame->slice,
		.number = (uint32_t)frame->number,
		.surface = find_surface(table, frame),
		.name = keep_text(table, frame->jank),
		.first_phase = (uint32_t)table->phases.size,
		.phase_count = (uint8_t)frame->phase_count,
		.recorded = (uint8_t)frame->verdict,
		.is_whole = true,
		.is_first = frame->is_first,
		.is_unfinished = frame->is_unfinished,
		.is_known = true,
	};
	pack_phases(table, frame);
	struct surface *surface = &table->surfaces.items[row->surface];
	if (frame->process.size)
		surface->process = frame_text(table, keep_text(table, frame->process));
	surface->has_screen |= frame->shown != NO_TIME && frame->period;
	ARRAY_PUSH(surface->rows, index);
	return index;
}

static uint32_t add_slice(struct frame_table *table, const struct named_slice *slice)
{
	struct frame_row *row = row_of_slice(table, slice->number);
	row->name = keep_text(table, slice->name);
	row->span = slice->span;
	row->is_unfinished = slice->is_unfinished;
	row->is_known = table->segment.has_records = true;
	return (uint32_t)(table->first + slice->number);
}

/* --split-at ends a slice with one of its samples, and the next begins there. */
static void join_ends(struct frame_table *table, const struct segment *segment)
{
	uint64_t begin = segment->span.begin;
	for (size_t i = 0; i < segment->slices; i++) {
		struct frame_row *row = &table->rows.items[table->first + i];
		uint64_t end = row->is_known ? MAX(row->span.end, begin) : begin;
		if (row->is_whole && i + 1 < segment->slices)
			table->doubtful +=
				!row->is_known || (table->segment.has_waits && !row->ends_wait &&
						   row[1].span.begin > end + NEGLIGIBLE_GAP);
		else if (!row->is_whole && i && segment->span.end > begin)
			table->trailing = MAX(table->trailing, segment->span.end - begin);
		row->span = (struct span){ begin, end };
		begin = end;
	}
}

static void end_slices(struct frame_table *table)
{
	const struct segment *segment = &table->view->segment;
	/* The record of an unfinished slice may follow the last that has samples. */
	size_t count = table->rows.count - table->first;
	table->is_unsliced |=
		count >
		segment->slices + (count && table->rows.items[table->rows.count - 1].is_unfinished);
	ARRAY_EXTEND(table->rows, table->first + (size_t)MIN(segment->slices, LIMIT_SLICES));
	for (size_t i = table->first; i < table->rows.count; i++) {
		struct frame_row *row = &table->rows.items[i];
		row->slice = row->number = (uint32_t)(i - table->first);
		row->deadline = row->shown = row->gpu_time = NO_TIME;
		row->vsync_id = NO_ID;
		row->surface = find_surface(table, NULL);
		if (segment->slice_length) {
			uint64_t begin = segment->span.begin + row->slice * segment->slice_length;
			row->span = (struct span){ begin, begin + MIN(segment->slice_length,
								      segment->span.end - begin) };
		}
		row->is_whole = slice_is_whole(segment, row->slice) &&
				(row->is_known || !table->segment.has_records);
		if (row->is_whole)
			ARRAY_PUSH(table->surfaces.items[row->surface].rows, (uint32_t)i);
	}
	if (!table->segment.has_records && !segment->slice_length &&
	    segment->slices == table->rows.count - table->first)
		join_ends(table, segment);
}

static void end_frames(struct frame_table *table)
{
	for (size_t i = table->first; i < table->rows.count; i++) {
		struct frame_row *row = &table->rows.items[i];
		row->input = table->segment.input;
		if (row->is_whole)
			table->surfaces.items[row->surface].input = frame_text(table, row->input);
	}
}

static void end_segment(struct frame_table *table)
{
	if (table->segment.has_frames)
		end_frames(table);
	else
		end_slices(table);
	table->first = table->rows.count;
	memset(&table->segment, 0, sizeof(table->segment));
}

uint32_t frame_table_add_item(struct frame_table *table, const struct stream_item *item)
{
	const struct segment *segment = &table->view->segment;
	struct frame_facts frame;
	struct named_slice slice;
	uint64_t time;
	if (item->kind == ITEM_END)
		end_segment(table);
	if (item->kind == ITEM_TIMED && !table->segment.input)
		table->segment.input = keep_input(table, &item->sample);
	if (item->kind != ITEM_RECORD)
		return NO_FRAME;
	if (parse_frame_record(segment, item->record, &frame))
		return add_frame(table, &frame);
	if (parse_frames_from_record(segment, item->record, &time))
		table->has_frames = table->segment.has_frames = true;
	else if (!table->segment.has_frames && parse_slice_record(segment, item->record, &slice) &&
		 slice.number < LIMIT_SLICES)
		return add_slice(table, &slice);
	return NO_FRAME;
}

struct text brief_surface_name(struct text name)
{
	text_take_prefix(&name, "TX - ");
	name = text_take_until(&name, '#');
	size_t words = 0;
	for (size_t i = 1; i < name.size && name.at[i] != '.'; i++)
		if (name.at[i] == ' ' || name.at[i] == '[')
			words = i;
	if (words && text_find(name, "."))
		return (struct text){ name.at, words };
	while (text_find(name, "."))
		text_take_until(&name, '.');
	return name;
}

void surface_release(struct surface *surface)
{
	free(surface->rows.items);
	free(surface->lengths.items);
}

void frame_table_release(struct frame_table *table)
{
	for (size_t i = 0; i < table->surfaces.count; i++)
		surface_release(&table->surfaces.items[i]);
	free(table->surfaces.items);
	free(table->rows.items);
	buffer_release(&table->phases);
	memo_release(&table->by_context);
	string_table_release(&table->texts);
	tuple_table_release(&table->surface_index);
}
