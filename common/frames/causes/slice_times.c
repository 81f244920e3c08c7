#include "frames/causes/slice_times.h"

#include "base/limits.h"
#include "stream/fields.h"

/* In ns: samples this close to each other leave no doubt about the boundary between them. */
enum { NEGLIGIBLE_GAP = 500000 };

uint32_t slice_of_context(struct dictionary *dictionary, struct memo *known, context_id context)
{
	uint32_t *number = memo_at(known, dictionary, context);
	if (!*number) {
		key_id key = intern_key(dictionary, TEXT(LABEL_PREFIX SLICE_LABEL));
		name_id name =
			fields_find(dictionary, context_of(dictionary, context)->fields, key);
		uint64_t value;
		if (!parse_decimal(name_text(dictionary, name), &value) || value >= LIMIT_SLICES)
			return NOT_SLICED;
		*number = (uint32_t)value + 1;
	}
	return *number - 1;
}

static struct text keep_text(struct slice_times *times, struct text text)
{
	return string_table_text(&times->texts, string_table_intern(&times->texts, text));
}

static struct timed_slice *slice_numbered(struct slice_times *times, uint64_t number)
{
	ARRAY_EXTEND(times->all, times->first + (size_t)number + 1);
	return &times->all.items[times->first + number];
}

uint32_t slice_times_add_sample(struct slice_times *times, const struct sample *sample)
{
	struct dictionary *dictionary = times->view->dictionary;
	uint32_t number = slice_of_context(dictionary, &times->by_context, sample->context);
	if (number == NOT_SLICED || sample->time == NO_TIME) {
		times->is_unsliced = true;
		return NOT_SLICED;
	}
	struct timed_slice *slice = slice_numbered(times, number);
	const struct context *context = context_of(dictionary, sample->context);
	if (!slice->input.size)
		slice->input = keep_text(times, name_text(dictionary, context->input));
	if (!times->has_records) {
		uint64_t end = sample_end(dictionary, sample);
		if (!slice->is_known)
			slice->span = (struct span){ sample->time, end };
		if (end >= slice->span.end)
			slice->ends_wait = context->off_cpu;
		slice->span.begin = MIN(slice->span.begin, sample->time);
		slice->span.end = MAX(slice->span.end, end);
		slice->is_known = true;
		times->has_waits |= context->off_cpu;
	}
	return (uint32_t)(times->first + number);
}

/* --split-at ends a slice with one of its samples, and the next begins there. */
static void join_ends(struct slice_times *times, const struct segment *segment)
{
	uint64_t begin = segment->span.begin;
	for (size_t i = 0; i < segment->slices; i++) {
		struct timed_slice *slice = &times->all.items[times->first + i];
		uint64_t end = slice->is_known ? MAX(slice->span.end, begin) : begin;
		if (slice->is_whole && i + 1 < segment->slices)
			times->doubtful +=
				!slice->is_known || (times->has_waits && !slice->ends_wait &&
						     slice[1].span.begin > end + NEGLIGIBLE_GAP);
		slice->span = (struct span){ begin, end };
		begin = end;
	}
}

static void end_segment(struct slice_times *times)
{
	const struct segment *segment = &times->view->segment;
	times->is_unsliced |= times->all.count - times->first > segment->slices;
	ARRAY_EXTEND(times->all, times->first + (size_t)MIN(segment->slices, LIMIT_SLICES));
	for (size_t i = times->first; i < times->all.count; i++) {
		struct timed_slice *slice = &times->all.items[i];
		slice->number = (uint32_t)(i - times->first);
		slice->is_whole = slice_is_whole(segment, slice->number) &&
				  (slice->is_known || !times->has_records);
		slice->name = slice->name.size ? slice->name : TEXT("-");
		slice->input = slice->input.size ? slice->input : TEXT("-");
	}
	if (!times->has_records && segment->slices == times->all.count - times->first)
		join_ends(times, segment);
	times->first = times->all.count;
	times->has_records = times->has_waits = false;
}

void slice_times_add_item(struct slice_times *times, const struct stream_item *item)
{
	struct named_slice named;
	if (item->kind == ITEM_END)
		end_segment(times);
	if (item->kind != ITEM_RECORD ||
	    !parse_slice_record(&times->view->segment, item->record, &named) ||
	    named.number >= LIMIT_SLICES)
		return;
	struct timed_slice *slice = slice_numbered(times, named.number);
	slice->name = keep_text(times, named.name);
	slice->span = named.span;
	slice->is_known = times->has_records = true;
}

void slice_times_release(struct slice_times *times)
{
	free(times->all.items);
	memo_release(&times->by_context);
	string_table_release(&times->texts);
}
