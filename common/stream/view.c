#include "stream/view.h"

#include "stream/fields.h"

void view_release(struct stream_view *view)
{
	totals_release(&view->totals);
	free(view->sample_keys.items);
	free(view->has_key.items);
	memo_release(&view->seen_contexts);
}

bool view_has_key(const struct stream_view *view, key_id key)
{
	return key < view->has_key.count && view->has_key.items[key];
}

void stream_fail(const struct stream_view *view, const char *format, ...)
{
	struct buffer place = { 0 };
	buffer_add(&place, text_of(view->input));
	if (view->line)
		buffer_printf(&place, ":%" PRIu64, view->line);
	va_list arguments;
	va_start(arguments, format);
	fail_at(buffer_string(&place), format, arguments);
}

void view_note_record(struct stream_view *view, const struct stream_item *item)
{
	const struct segment *segment = &view->segment;
	const char *problem = segment_note_record(&view->segment, &view->totals, item->record);
	if (problem)
		stream_fail(view, "%s", problem);
	if (item->kind == ITEM_END)
		totals_add_segment(&view->totals, segment);
	if (item->kind == ITEM_BEGIN && view->needs_weights && segment->trace_offcpu &&
	    !segment->decoded)
		stream_fail(view,
			    "this is simpleperf's own off-CPU text, whose waits have no length "
			    "yet; pipe it through sp-decode first");
}

static void note_keys(struct stream_view *view, fields_id fields)
{
	if (!fields)
		return;
	const struct field *field = field_of(view->dictionary, fields);
	note_keys(view, field->previous);
	if (view_has_key(view, field->key))
		return;
	ARRAY_EXTEND(view->has_key, (size_t)field->key + 1);
	view->has_key.items[field->key] = true;
	ARRAY_PUSH(view->sample_keys, field->key);
}

static bool has_new_key(const struct stream_view *view, fields_id fields)
{
	for (; fields; fields = field_of(view->dictionary, fields)->previous)
		if (!view_has_key(view, field_of(view->dictionary, fields)->key))
			return true;
	return false;
}

void view_note_context(struct stream_view *view, context_id context)
{
	*memo_at(&view->seen_contexts, view->dictionary, context) = 1;
	fields_id fields = context_of(view->dictionary, context)->fields;
	if (has_new_key(view, fields))
		note_keys(view, fields);
}

void view_note_timeless(const struct stream_view *view, const struct sample *sample)
{
	if (sample_is_timed_record(view->dictionary, sample))
		stream_fail(view, "a marker or counter needs a time; the stream is damaged, so "
				  "make it again");
	if (view->needs_time)
		stream_fail(view,
			    "%s needs times, and this sample has none (folded stacks and merged "
			    "streams have none)",
			    view->needs_time);
}
