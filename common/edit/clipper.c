#include "edit/clipper.h"

#include "stream/fields.h"

/* Markers come in the order of their ends, so those inside one have come before it. */
static void find_inner(struct clipper *clipper, const struct sample *marker)
{
	const struct context *context = context_of(clipper->dictionary, marker->context);
	clipper->inner.count = 0;
	if (fields_find(clipper->dictionary, context->fields, KEY_TRACK))
		return;
	size_t track = tuple_table_intern(&clipper->tracks, &context->tid, sizeof(context->tid));
	ARRAY_EXTEND(clipper->orphans, track + 1);
	span_list *orphans = &clipper->orphans.items[track];
	size_t first = orphans->count;
	while (first && orphans->items[first - 1].begin >= marker->time)
		first--;
	for (size_t i = first; i < orphans->count; i++)
		ARRAY_PUSH(clipper->inner, orphans->items[i]);
	orphans->count = first;
	ARRAY_PUSH(*orphans, (struct span){ marker->time, marker->time + marker->weight });
}

uint64_t self_within(const struct sample *marker, const span_list *inner, struct span part)
{
	size_t low = 0, high = inner->count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (inner->items[middle].end <= part.begin)
			low = middle + 1;
		else
			high = middle;
	}
	uint64_t self = part.end - part.begin;
	for (; low < inner->count && inner->items[low].begin < part.end; low++)
		self -= MIN(self, MIN(inner->items[low].end, part.end) -
					  MAX(inner->items[low].begin, part.begin));
	/* Markers that an earlier stage has dropped took some of it too. */
	return MIN(self, marker->self);
}

bool clip(struct clipper *clipper, struct sample *sample)
{
	const struct context *context = context_of(clipper->dictionary, sample->context);
	struct span span = clipper->span;
	uint64_t end = sample_end(clipper->dictionary, sample);
	if (context->kind == KIND_MARKER)
		find_inner(clipper, sample);
	if (sample->time >= span.begin && end <= span.end)
		return true;
	struct span part = { MAX(sample->time, span.begin), MIN(end, span.end) };
	if (part.begin >= part.end)
		return false;
	if (context->kind == KIND_MARKER)
		sample->self = self_within(sample, &clipper->inner, part);
	else if (context->kind != KIND_COUNTER)
		sample->weight_squares = 0;
	sample->time = part.begin;
	sample->weight = part.end - part.begin;
	return true;
}

bool next_clipped(struct clipper *clipper, struct segment_spool *spool, struct stream_item *item)
{
	while (segment_spool_read(spool, item))
		if (item_has_sample(item) && clip(clipper, &item->sample))
			return true;
	segment_spool_rewind(spool);
	clipper_release(clipper);
	return false;
}

void clipper_release(struct clipper *clipper)
{
	for (size_t i = 0; i < clipper->orphans.count; i++)
		free(clipper->orphans.items[i].items);
	free(clipper->orphans.items);
	free(clipper->inner.items);
	tuple_table_release(&clipper->tracks);
	*clipper = (struct clipper){ .dictionary = clipper->dictionary, .span = clipper->span };
}
