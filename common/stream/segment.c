#include "stream/segment.h"

#include "base/limits.h"
#include "stream/record.h"
#include "stream/timed.h"

struct class_list *totals_find_label(const struct stream_totals *totals, struct text label)
{
	for (size_t i = 0; i < totals->labels.count; i++)
		if (text_is(label, totals->labels.items[i].label))
			return &totals->labels.items[i];
	return NULL;
}

void build_span_record(struct buffer *record, struct span span, uint64_t slices)
{
	record_start(record, "span");
	record_add_number(record, "begin", span.begin);
	record_add_number(record, "end", span.end);
	if (slices)
		record_add_number(record, "slices", slices);
}

static bool find_number(struct text record, const char *key, uint64_t *number)
{
	struct text value;
	return record_find(record, key, &value) && parse_decimal(value, number);
}

static bool has_flag(struct text record, const char *key)
{
	struct text value;
	return record_find(record, key, &value) && text_is(value, "true");
}

bool build_implied_span(struct buffer *record, const struct segment *segment)
{
	if (segment->has_span || !segment->has_times)
		return false;
	build_span_record(record, segment->span, 0);
	return true;
}

void add_span_details(struct buffer *record, bool slices_are_whole, uint64_t omitted)
{
	if (slices_are_whole)
		record_add(record, "whole_slices", TEXT("true"));
	if (omitted)
		record_add_number(record, "omitted", omitted);
}

void build_start_hint(struct buffer *record, uint64_t start)
{
	record_start(record, START_HINT);
	record_add_number(record, "time", start);
}

void build_slice_record(struct buffer *record, struct named_slice slice)
{
	record_start(record, "slice");
	record_add_number(record, "number", slice.number);
	record_add(record, "name", slice.name);
	record_add_number(record, "begin", slice.span.begin);
	record_add_number(record, "end", slice.span.end);
	if (slice.is_unfinished)
		record_add(record, "unfinished", TEXT("true"));
}

bool parse_slice_record(const struct segment *segment, struct text record,
			struct named_slice *slice)
{
	if (!segment->is_traced || !record_is(record, "slice"))
		return false;
	slice->is_unfinished = has_flag(record, "unfinished");
	return find_number(record, "number", &slice->number) && slice->number < LIMIT_SLICES &&
	       record_find(record, "name", &slice->name) &&
	       find_number(record, "begin", &slice->span.begin) &&
	       find_number(record, "end", &slice->span.end) && slice->span.begin <= slice->span.end;
}

static const char *note_meta(struct segment *segment, struct text record)
{
	struct text value;
	uint64_t version;
	*segment = (struct segment){ .number = segment->number + 1 };
	segment->trace_offcpu = has_flag(record, "trace_offcpu");
	segment->is_traced = has_flag(record, "traced");
	segment->decoded = record_find(record, "stream_version", &value);
	if (segment->decoded && (!parse_decimal(value, &version) || version != STREAM_VERSION))
		return "this release cannot read that stream_version; upgrade samplepipe";
	return NULL;
}

static const char *note_span(struct segment *segment, struct text record)
{
	struct text value;
	segment->has_span = true;
	segment->slices = 0;
	if (!find_number(record, "begin", &segment->span.begin) ||
	    !find_number(record, "end", &segment->span.end) ||
	    segment->span.end < segment->span.begin)
		return "span: needs a begin and an end that is not before it, in nanoseconds";
	if (record_find(record, "slices", &value) &&
	    (!parse_decimal(value, &segment->slices) || segment->slices > LIMIT_SLICES))
		return "span: its slices are not a number, or are past the limit of 1048576";
	segment->slices_are_whole = has_flag(record, "whole_slices");
	if (!find_number(record, "slice_length", &segment->slice_length))
		segment->slice_length = 0;
	segment->omitted = 0;
	if (record_find(record, "omitted", &value) &&
	    (!parse_decimal(value, &segment->omitted) ||
	     segment->omitted > segment->span.end - segment->span.begin))
		return "span: omits more than it has";
	return NULL;
}

static const char *note_classes(struct stream_totals *totals, struct text record)
{
	struct text label;
	if (!record_find(record, "name", &label) || memchr(label.at, '\0', label.size))
		return "classes: needs a name";
	struct class_list *list = totals_find_label(totals, label);
	if (!list) {
		if (totals->labels.count == LIMIT_FIELDS)
			return "the input is past the limit of 1024 labels";
		ARRAY_PUSH(totals->labels, (struct class_list){ .label = text_copy(label) });
		list = &totals->labels.items[totals->labels.count - 1];
	}
	for (struct text key, value; record_next_field(&record, &key, &value);) {
		if (text_is(key, "class"))
			string_table_intern(&list->classes, value);
		else if (text_is(key, "default"))
			string_table_intern(&list->defaults, value);
	}
	return NULL;
}

const char *segment_note_record(struct segment *segment, struct stream_totals *totals,
				struct text record)
{
	if (record_is(record, "meta_info"))
		return note_meta(segment, record);
	if (record_is(record, "span"))
		return note_span(segment, record);
	if (record_is(record, START_HINT))
		segment->has_start = find_number(record, "time", &segment->start);
	if (record_is(record, "classes"))
		return note_classes(totals, record);
	if (record_is(record, "lost_situation") &&
	    !find_number(record, "lost_count", &segment->lost))
		return "lost_situation: needs a lost_count";
	return NULL;
}

void totals_add_segment(struct stream_totals *totals, const struct segment *segment)
{
	totals->segments++;
	totals->is_traced |= segment->is_traced;
	totals->duration = checked_add(totals->duration,
				       segment->span.end - segment->span.begin - segment->omitted);
	totals->lost = checked_add(totals->lost, segment->lost);
	totals->lacks_span |= segment->samples && !segment->has_span && !segment->has_times;
}

void totals_release(struct stream_totals *totals)
{
	for (size_t i = 0; i < totals->labels.count; i++) {
		free(totals->labels.items[i].label);
		string_table_release(&totals->labels.items[i].classes);
		string_table_release(&totals->labels.items[i].defaults);
	}
	free(totals->labels.items);
}

struct recorded_program find_recorded_program(struct text meta_info)
{
	struct recorded_program program = { TEXT(""), NO_ID };
	struct text pid;
	if (!record_find(meta_info, META_PROGRAM, &program.name))
		record_find(meta_info, "app_package_name", &program.name);
	if (record_find(meta_info, META_PROGRAM_PID, &pid))
		parse_signed(pid, &program.pid);
	return program;
}
