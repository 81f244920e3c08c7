#include "edit/merged_records.h"

#include "stream/record.h"

static void add_meta(struct merged_records *records, struct text record)
{
	for (struct text key, value; record_next_field(&record, &key, &value);)
		if (!text_is(key, "trace_offcpu") && !text_is(key, "input") &&
		    !text_is(key, "stream_version"))
			string_table_intern(&records->meta_lines,
					    text_between(key.at, text_end(value)));
}

/* False for a build seen before. Only some streams say where its code starts. */
static bool add_build(struct merged_records *records, struct text record)
{
	struct buffer build = { 0 };
	for (struct text key, value; record_next_field(&record, &key, &value);)
		if (!text_is(key, "code_start"))
			buffer_printf(&build, "%.*s: %.*s\n", TEXT_ARG(key), TEXT_ARG(value));
	size_t count = records->builds.strings.count;
	bool is_new = string_table_intern(&records->builds, buffer_text(&build)) == count;
	buffer_release(&build);
	return is_new;
}

/* An address means something only in one build of one file. */
static void check_binary(struct merged_records *records, const struct stream_view *view,
			 struct text record)
{
	struct text path;
	if (!record_find(record, "path", &path))
		return;
	uint32_t id = string_table_intern(&records->paths, path);
	if (id == records->path_segments.count)
		ARRAY_PUSH(records->path_segments, view->segment.number);
	if (records->path_segments.items[id] != view->segment.number)
		stream_fail(view,
			    "%.*s is not the same build or mapping as in an earlier input, so "
			    "their addresses cannot be summed; merge without --addresses",
			    TEXT_ARG(path));
}

void merged_records_add(struct merged_records *records, const struct stream_view *view,
			const struct stream_item *item)
{
	struct text record = item->record;
	struct named_slice slice;
	bool is_binary = record_is(record, "binary");
	frame_counter_add(&records->counter, view, item);
	if (item->kind == ITEM_BEGIN) {
		records->trace_offcpu |= view->segment.trace_offcpu;
		add_meta(records, record);
	} else if (item->kind == ITEM_END) {
		records->samples = checked_add(records->samples, view->segment.samples);
		frame_count_add(&records->frames, &records->counter.count);
	} else if (is_binary && records->keeps_addresses) {
		if (!add_build(records, record))
			return;
		check_binary(records, view, record);
		string_table_intern(&records->others, record);
	} else if (!is_binary && !record_is(record, "span") &&
		   !record_is(record, "context_switch") && !record_is(record, START_HINT) &&
		   !is_record_of_frames(&view->segment, record) &&
		   !parse_slice_record(&view->segment, record, &slice)) {
		string_table_intern(&records->others, record);
	}
}

void merged_records_write_meta(const struct merged_records *records, struct stage *stage)
{
	struct buffer meta = { 0 };
	record_start(&meta, "meta_info");
	record_add(&meta, "trace_offcpu", records->trace_offcpu ? TEXT("true") : TEXT("false"));
	for (uint32_t i = 0; i < records->meta_lines.strings.count; i++)
		buffer_printf(&meta, "  %s\n", string_table_text(&records->meta_lines, i).at);
	record_add_number(&meta, "stream_version", STREAM_VERSION);
	stage_emit_record(stage, buffer_text(&meta));
	buffer_release(&meta);
}

void merged_records_write_others(const struct merged_records *records, struct stage *stage)
{
	for (uint32_t i = 0; i < records->others.strings.count; i++)
		stage_emit_record(stage, string_table_text(&records->others, i));
}

void merged_records_write_end(const struct merged_records *records,
			      const struct stream_totals *totals, struct stage *stage)
{
	struct buffer record = { 0 };
	if (build_frame_count_record(&record, &records->frames))
		stage_emit_record(stage, buffer_text(&record));
	if (!totals->lacks_span) {
		build_span_record(&record, (struct span){ 0, totals->duration }, 0);
		stage_emit_record(stage, buffer_text(&record));
	}
	build_closing_record(&record, records->samples, totals->lost);
	stage_emit_record(stage, buffer_text(&record));
	buffer_release(&record);
}

void merged_records_release(struct merged_records *records)
{
	frame_counter_release(&records->counter);
	string_table_release(&records->meta_lines);
	string_table_release(&records->others);
	string_table_release(&records->builds);
	string_table_release(&records->paths);
	free(records->path_segments.items);
	*records = (struct merged_records){ .keeps_addresses = records->keeps_addresses };
}
