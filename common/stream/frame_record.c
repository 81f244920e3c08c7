#include "stream/frame_record.h"

#include "base/limits.h"
#include "stream/record.h"

static void add_text(struct buffer *record, const char *key, struct text value)
{
	if (value.size)
		record_add(record, key, value);
}

static void add_time(struct buffer *record, const char *key, uint64_t time, uint64_t unknown)
{
	if (time != unknown)
		record_add_number(record, key, time);
}

static void add_id(struct buffer *record, const char *key, int64_t id)
{
	char digits[NUMBER_MAX_SIZE];
	if (id != NO_ID)
		record_add(record, key, text_between(digits, put_signed(digits, id)));
}

/* As "KIND TID BEGIN END". */
static void add_phase(struct buffer *record, const struct phase *phase)
{
	char line[4 * NUMBER_MAX_SIZE];
	char *at = put_text(put_text(line, nth_word(PHASE_NAMES, phase->kind)), TEXT(" "));
	at = phase->tid == NO_ID ? put_text(at, TEXT("-")) : put_signed(at, phase->tid);
	at = put_decimal(put_text(at, TEXT(" ")), phase->span.begin);
	at = put_decimal(put_text(at, TEXT(" ")), phase->span.end);
	record_add(record, "phase", text_between(line, at));
}

void build_frame_record(struct buffer *record, const struct frame_facts *frame)
{
	record_start(record, "frame");
	record_add_number(record, "slice", frame->slice);
	add_text(record, "process", frame->process);
	add_id(record, "pid", frame->pid);
	add_text(record, "surface", frame->surface);
	record_add_number(record, "number", frame->number);
	record_add(record, "source", nth_word(FRAME_SOURCE_NAMES, frame->source));
	add_id(record, "vsync_id", frame->vsync_id);
	record_add_number(record, "begin", frame->span.begin);
	record_add_number(record, "end", frame->span.end);
	add_time(record, "deadline", frame->deadline, NO_TIME);
	add_time(record, "shown", frame->shown, NO_TIME);
	add_time(record, "period", frame->period, 0);
	add_time(record, "gap", frame->gap, 0);
	add_time(record, "gpu_time", frame->gpu_time, NO_TIME);
	if (frame->verdict)
		record_add(record, "verdict", nth_word(FRAME_VERDICT_NAMES, frame->verdict));
	add_text(record, "jank", frame->jank);
	if (frame->is_first)
		record_add(record, "first", TEXT("true"));
	if (frame->is_unfinished)
		record_add(record, "unfinished", TEXT("true"));
	for (size_t i = 0; i < frame->phase_count; i++)
		add_phase(record, &frame->phases[i]);
}

static bool parse_phase(struct text value, struct frame_facts *frame)
{
	size_t kind;
	if (frame->phase_count == PHASE_KINDS ||
	    !find_word(PHASE_NAMES, text_take_word(&value), &kind))
		return false;
	struct phase *phase = &frame->phases[frame->phase_count++];
	struct text tid = text_take_word(&value);
	*phase = (struct phase){ .kind = (enum phase_kind)kind, .tid = NO_ID };
	return (text_is(tid, "-") || parse_signed(tid, &phase->tid)) &&
	       parse_decimal(text_take_word(&value), &phase->span.begin) &&
	       parse_decimal(text_take_word(&value), &phase->span.end) &&
	       phase->span.begin <= phase->span.end;
}

/* Where the frame keeps the unsigned number of that key, or NULL. */
static uint64_t *number_of(struct frame_facts *frame, struct text key)
{
	return text_is(key, "slice")	  ? &frame->slice
	       : text_is(key, "number")	  ? &frame->number
	       : text_is(key, "begin")	  ? &frame->span.begin
	       : text_is(key, "end")	  ? &frame->span.end
	       : text_is(key, "deadline") ? &frame->deadline
	       : text_is(key, "shown")	  ? &frame->shown
	       : text_is(key, "period")	  ? &frame->period
	       : text_is(key, "gap")	  ? &frame->gap
	       : text_is(key, "gpu_time") ? &frame->gpu_time
					  : NULL;
}

static bool parse_field(struct text key, struct text value, struct frame_facts *frame)
{
	uint64_t *number = number_of(frame, key);
	size_t at = 0;
	if (text_is(key, "phase"))
		return parse_phase(value, frame);
	if (number)
		return parse_decimal(value, number);
	if (text_is(key, "pid"))
		return parse_signed(value, &frame->pid);
	if (text_is(key, "vsync_id"))
		return parse_signed(value, &frame->vsync_id);
	if (text_is(key, "process"))
		frame->process = value;
	else if (text_is(key, "surface"))
		frame->surface = value;
	else if (text_is(key, "jank"))
		frame->jank = value;
	else if (text_is(key, "first"))
		frame->is_first = text_is(value, "true");
	else if (text_is(key, "unfinished"))
		frame->is_unfinished = text_is(value, "true");
	else if (text_is(key, "source") && find_word(FRAME_SOURCE_NAMES, value, &at))
		frame->source = (enum frame_source)at;
	else if (text_is(key, "verdict") && find_word(FRAME_VERDICT_NAMES, value, &at))
		frame->verdict = (enum frame_verdict_kind)at;
	return true;
}

static bool phases_fill_frame(const struct frame_facts *frame)
{
	uint64_t reached = frame->span.begin;
	for (size_t i = 0; i < frame->phase_count; reached = frame->phases[i++].span.end)
		if (frame->phases[i].span.begin != reached)
			return false;
	return frame->phase_count && reached == frame->span.end;
}

bool parse_frame_record(const struct segment *segment, struct text record,
			struct frame_facts *frame)
{
	if (!segment->is_traced || !record_is(record, "frame"))
		return false;
	*frame = BLANK_FRAME_FACTS;
	for (struct text key, value; record_next_field(&record, &key, &value);)
		if (!parse_field(key, value, frame))
			return false;
	return frame->slice < LIMIT_SLICES && phases_fill_frame(frame);
}

void build_frames_from_record(struct buffer *record, uint64_t time)
{
	record_start(record, "frames_from");
	record_add_number(record, "time", time);
}

bool parse_frames_from_record(const struct segment *segment, struct text record, uint64_t *time)
{
	struct text value;
	return segment->is_traced && record_is(record, "frames_from") &&
	       record_find(record, "time", &value) && parse_decimal(value, time);
}
