/* The format of Chrome trace JSON: an array of events, alone or as `traceEvents` of an object. */
#include "input/chrome/json.h"

#include "base/limits.h"
#include "input/format.h"
#include "input/ftrace/ftrace_text.h"
#include "os/lines.h"
#include "stream/exported_trace.h"
#include "trace/held_event.h"

#define OUTER_KEYS \
	"traceEvents systemTraceEvents samples stackFrames displayTimeUnit otherData metadata"

void chrome_json_hold(struct chrome_json *reader, const struct trace_event *event, uint64_t rank)
{
	reader->held.size = 0;
	held_event_pack(&reader->held, event);
	sorter_add(reader->sorter,
		   (struct sorter_item){ event->time, rank, buffer_text(&reader->held) });
	reader->markers += event->kind != TRACE_THREAD_NAME;
}

static bool note_flaw(const struct chrome_json *reader, struct json_flaws *flaws)
{
	if (!flaws->count++)
		flaws->first_line = json_line(&reader->json);
	return false;
}

/* The bound below leaves room to move every time up by as much. */
bool chrome_json_time(struct chrome_json *reader, struct text number, uint64_t *time)
{
	int64_t signed_time;
	if (!parse_microseconds(number, &signed_time) || signed_time < INT64_MIN / 4)
		return note_flaw(reader, &reader->timeless);
	*time = JSON_TIME_ZERO + (uint64_t)signed_time;
	reader->earliest = MIN(reader->earliest, *time);
	return true;
}

/* Some writers give one that never ended the duration -1. False, and counted, for a bad one. */
static bool read_duration(struct chrome_json *reader, uint64_t time, struct chrome_event *chrome)
{
	int64_t duration = -1;
	if (json_event_has(&reader->event, MEMBER_DURATION) &&
	    (!parse_microseconds(json_event_member(&reader->event, MEMBER_DURATION), &duration) ||
	     (duration > 0 && (uint64_t)duration >= NO_TIME - time)))
		return note_flaw(reader, &reader->timeless);
	chrome->has_duration = duration >= 0;
	chrome->duration = (uint64_t)MAX(duration, 0);
	return true;
}

/* One that is no number gets a spare one, counted down so that no thread has it. */
static int64_t read_id(struct chrome_json *reader, enum json_member member, bool *is_named)
{
	struct text text = json_event_member(&reader->event, member);
	int64_t id = 0;
	*is_named = text.size && !(parse_json_id(text, &id) && id > INT64_MIN / 2);
	return *is_named ? INT64_MIN / 2 - string_table_intern(&reader->named_ids, text) : id;
}

static void name_process(struct chrome_json *reader, int64_t pid, struct text name)
{
	struct trace_event event = BLANK_TRACE_EVENT;
	event.kind = TRACE_THREAD_NAME;
	event.target_pid = pid;
	event.name = name;
	chrome_json_hold(reader, &event, 0);
}

/* One that is a word is the process's name too. */
static int64_t read_pid(struct chrome_json *reader)
{
	bool is_named;
	size_t known = reader->named_ids.strings.count;
	int64_t pid = read_id(reader, MEMBER_PID, &is_named);
	if (!is_named)
		return json_event_has(&reader->event, MEMBER_PID) ? pid : NO_ID;
	pid = FIRST_SPARE_ID + (INT64_MIN / 2 - pid);
	if (reader->named_ids.strings.count > known)
		name_process(reader, pid, json_event_member(&reader->event, MEMBER_PID));
	return pid;
}

void chrome_json_place(struct chrome_json *reader, struct trace_event *event)
{
	bool is_named;
	event->pid = read_pid(reader);
	int64_t pid = event->pid == NO_ID ? 0 : event->pid;
	int64_t tid = read_id(reader, MEMBER_TID, &is_named);
	event->tid = unique_tid(&reader->tids, pid,
				json_event_has(&reader->event, MEMBER_TID) ? tid : pid);
	if (is_named)
		event->name_when_read = json_event_member(&reader->event, MEMBER_TID);
}

static void add_span(struct chrome_json *reader, struct trace_event *event)
{
	struct chrome_event span;
	if (!chrome_json_time(reader, json_event_member(&reader->event, MEMBER_TIME),
			      &event->time) ||
	    !read_duration(reader, event->time, &span))
		return;
	chrome_json_hold(reader, event, 0);
	event->time += span.duration;
	chrome_json_hold(reader, event, 0);
}

/* Names hold from the start. A thread's process is left for its own events to give. */
static void add_metadata(struct chrome_json *reader, struct trace_event *event)
{
	struct json_event *json = &reader->event;
	struct text name = json_event_member(json, MEMBER_NAME);
	if (text_is(json_event_member(json, MEMBER_CATEGORY), CATEGORY_PICTURE))
		return;
	if (text_is(name, "thread_name")) {
		chrome_json_place(reader, event);
		event->kind = TRACE_THREAD_NAME;
		event->target = event->tid;
		event->target_name = json_event_argument(json, "name");
		chrome_json_hold(reader, event, 0);
	} else if (text_is(name, "process_name")) {
		int64_t pid = read_pid(reader);
		name_process(reader, pid, json_event_argument(json, "name"));
	} else if (text_is(name, SPAN_METADATA)) {
		add_span(reader, event);
	}
}

/* Each numeric argument is a series, and each id a track. */
static void add_counter(struct chrome_json *reader, struct text name, struct trace_event *event)
{
	struct json_event *json = &reader->event;
	event->kind = TRACE_COUNTER;
	event->tid = NO_ID;
	event->track = json_event_member(json, MEMBER_ID);
	json_event_parse_args(json);
	for (size_t i = 0; i < json->arguments.count; i++) {
		struct json_argument series = json->arguments.items[i];
		event->name = chrome_counter_name(name, series.key, &reader->scratch);
		if (parse_double(series.value, &event->value))
			chrome_json_hold(reader, event, 0);
	}
}

static struct chrome_event read_chrome_event(const struct chrome_json *reader, char phase)
{
	const struct json_event *json = &reader->event;
	struct text reach = json_event_member(json, MEMBER_REACH);
	struct chrome_event chrome = { .phase = phase,
				       .reach = (char)(reach.size ? reach.at[0] : 't'),
				       .name = json_event_member(json, MEMBER_NAME),
				       .category = json_event_member(json, MEMBER_CATEGORY),
				       .id_is_local = json_event_has(json, MEMBER_LOCAL_ID),
				       .id_scope = json_event_member(json, MEMBER_ID_SCOPE) };
	struct text id =
		json_event_member(json, chrome.id_is_local		  ? MEMBER_LOCAL_ID
					: json_event_has(json, MEMBER_ID) ? MEMBER_ID
									  : MEMBER_GLOBAL_ID);
	if (id.size && !(text_starts_with(id, "0x") ? parse_hex(id, &chrome.id)
						    : parse_decimal(id, &chrome.id)))
		chrome.id = hash_bytes(id.at, id.size);
	return chrome;
}

static void note_name(struct chrome_json *reader, const struct chrome_event *chrome)
{
	enum { MOST_BYTES = 1 << 20 };
	uint32_t unused;
	if (reader->ends_have_names || !chrome->name.size)
		return;
	if (chrome->phase == 'B' && reader->begun_names.bytes < MOST_BYTES)
		string_table_intern(&reader->begun_names, chrome->name);
	else if (chrome->phase == 'E')
		reader->ends_have_names =
			string_table_find(&reader->begun_names, chrome->name, &unused);
}

static void add_timed_event(struct chrome_json *reader, char phase, struct trace_event *event)
{
	const struct json_event *json = &reader->event;
	struct chrome_event chrome = read_chrome_event(reader, phase);
	if (!chrome_json_time(reader, json_event_member(json, MEMBER_TIME), &event->time) ||
	    ((phase == 'X' || phase == 'T') && !read_duration(reader, event->time, &chrome)))
		return;
	note_name(reader, &chrome);
	if (chrome_json_add_exported(reader, &chrome, event))
		return;
	chrome_json_place(reader, event);
	if (phase == 'C')
		add_counter(reader, chrome.name, event);
	else if (phase == 'T' && chrome.has_duration) /* else an old asynchronous step */
		chrome_json_add_state(reader, &chrome, event);
	else if (chrome_marker(&chrome, &reader->scratch, event))
		chrome_json_hold(reader, event, chrome_rank(event));
}

static void add_event(struct chrome_json *reader)
{
	struct text given = json_event_member(&reader->event, MEMBER_PHASE);
	char phase = (char)(given.size ? given.at[0] : 0);
	struct trace_event event = BLANK_TRACE_EVENT;
	event.place = json_offset(&reader->json);
	if (phase == 'M')
		add_metadata(reader, &event);
	else if (phase == 'C' || chrome_is_marker(phase))
		add_timed_event(reader, phase, &event);
	else if (phase != 'P' || !json_samples_add(reader))
		reader->unread[(unsigned char)phase] += !reader->event.is_empty;
}

static void add_sample(struct chrome_json *reader)
{
	reader->unread['P'] += !json_samples_add(reader);
}

static void hold_kernel_event(void *receiver, const struct trace_event *event)
{
	struct chrome_json *reader = receiver;
	struct trace_event placed = *event;
	placed.place = json_offset(&reader->json);
	bool is_first = event->kind == TRACE_CPU_COUNT || event->kind == TRACE_OVERWRITTEN;
	placed.time = is_first ? 0 : JSON_TIME_ZERO + MIN(event->time, INT64_MAX);
	reader->has_switches |= event->kind == TRACE_SWITCH;
	chrome_json_hold(reader, &placed, 0);
}

static void add_system_trace(struct chrome_json *reader, struct text text)
{
	struct buffer name = { 0 };
	buffer_printf(&name, "%s: systemTraceEvents", reader->json.input->name);
	struct input *lines = input_over(text, buffer_string(&name));
	read_ftrace_events(lines, &reader->clocks, hold_kernel_event, reader);
	input_close(lines);
	buffer_release(&name);
}

/* At a closing bracket after a flaw: whether it closes the list, and not something in an event. */
static bool is_end_of_list(struct json_cursor rest)
{
	struct json_value key;
	for (rest.at++; json_skip_gap(&rest) && *rest.at == '}';)
		rest.at++;
	return rest.flaw || (json_take_key(&rest, &key) && text_is_among(key.text, OUTER_KEYS));
}

/* Moves on to where the next event may start, or the list ends. False at the end of the input. */
static bool skip_flaw(struct json_reader *json, bool is_cut)
{
	enum { LOOKAHEAD = 256 };
	struct json_cursor *cursor = &json->cursor;
	for (cursor->at++;; cursor->at++) {
		if (cursor->end - cursor->at < LOOKAHEAD)
			json_buffer_more(json);
		if (cursor->at == cursor->end)
			return false;
		if (*cursor->at == '{' ||
		    (*cursor->at == ']' && !is_cut && is_end_of_list(*cursor)))
			return true;
	}
}

/* Parses the event at the cursor, and says how far that went. */
static enum json_flaw parse_event(struct chrome_json *reader, struct json_cursor *after)
{
	do {
		*after = reader->json.cursor;
		if (json_event_parse(&reader->event, after) || after->flaw != JSON_CUT)
			return after->flaw;
		if (after->at - reader->json.cursor.at > LIMIT_JSON_EVENT_BYTES)
			return JSON_MALFORMED;
	} while (json_buffer_more(&reader->json));
	return JSON_CUT;
}

/*
 * Passes the elements of the open array. After a malformed one, reading goes on at the next object
 * that has the member `sign`. Returns JSON_CUT when the input ends inside an element.
 */
static enum json_flaw read_list(struct chrome_json *reader, enum json_member sign,
				void (*add)(struct chrome_json *reader))
{
	enum { MOST_RESCANS = 64 }; /* bounds the time, since each try may read to the end */
	struct json_reader *json = &reader->json;
	enum json_flaw open_flaw = JSON_NO_FLAW;
	struct json_flaws flaws = reader->malformed; /* with the open one */
	for (uint64_t rescanned = 0;;) {
		while (!json_skip_gap(&json->cursor))
			if (!json_buffer_more(json))
				return JSON_NO_FLAW;
		struct json_cursor after;
		bool is_end = *json->cursor.at == ']';
		enum json_flaw flaw = is_end ? JSON_NO_FLAW : parse_event(reader, &after);
		if (is_end || (!flaw && (!open_flaw || json_event_has(&reader->event, sign)))) {
			reader->malformed = flaws;
			if (is_end)
				return JSON_NO_FLAW;
			open_flaw = JSON_NO_FLAW;
			add(reader);
			json->cursor.at = after.at;
			continue;
		}
		if (!open_flaw) {
			open_flaw = flaw;
			note_flaw(reader, &flaws);
		}
		rescanned += (uint64_t)(after.at - json->cursor.at);
		if (rescanned / MOST_RESCANS > json_offset(json) + (1 << 20))
			return JSON_MALFORMED;
		if (!skip_flaw(json, open_flaw == JSON_CUT))
			return JSON_CUT;
	}
}

/* Passes the members of the open object, up to any flaw. */
static void read_stack_frames(struct chrome_json *reader)
{
	struct json_reader *json = &reader->json;
	for (;;) {
		struct json_cursor rest = json->cursor;
		struct json_value id, frame;
		if (json_next_member(&rest, &id, &frame)) {
			json_samples_add_frame(reader->samples, id.text, frame);
			json->cursor.at = rest.at;
		} else if (rest.flaw != JSON_CUT || !json_buffer_more(json)) {
			return;
		}
	}
}

/* A bare array may lack its end, so that a writer need never finish it. */
static enum json_flaw read_outer_value(struct chrome_json *reader)
{
	enum { EVENTS, SYSTEM_TEXT, SAMPLES, STACK_FRAMES, UNKNOWN_KEY };
	size_t key = EVENTS;
	enum json_flaw flaw = JSON_NO_FLAW;
	bool is_bare = false;
	for (struct json_token token; !flaw && json_next(&reader->json, &token);) {
		bool is_array = token.kind == JSON_ARRAY;
		if (token.depth > 1)
			continue;
		if (token.kind == JSON_KEY) {
			if (!find_word(OUTER_KEYS, token.text, &key))
				key = UNKNOWN_KEY;
		} else if (key == EVENTS && is_array) {
			is_bare = !token.depth;
			reader->has_event_list = true;
			flaw = read_list(reader, MEMBER_PHASE, add_event);
		} else if (key == SAMPLES && is_array) {
			flaw = read_list(reader, MEMBER_STACK, add_sample);
		} else if (key == STACK_FRAMES && token.kind == JSON_OBJECT) {
			read_stack_frames(reader);
		} else if (key == SYSTEM_TEXT && token.kind == JSON_STRING) {
			add_system_trace(reader, token.text);
		}
	}
	bool lacks_only_end = is_bare && reader->json.cursor.flaw == JSON_CUT;
	return flaw || lacks_only_end ? flaw : reader->json.cursor.flaw;
}

static void warn_of(const struct chrome_json *reader, struct json_flaws flaws, const char *what,
		    const char *remedy)
{
	if (flaws.count)
		warning("%s: events %s are left out, %" PRIu64 " in all, the first in line %" PRIu64
			"; %s",
			reader->json.input->name, what, flaws.count, flaws.first_line, remedy);
}

static void report(struct chrome_json *reader, enum json_flaw flaw, struct sink *sink)
{
	const char *name = reader->json.input->name;
	if (flaw)
		sink_truncated(sink, "it is %s at byte %" PRIu64 ", in line %" PRIu64,
			       flaw == JSON_CUT ? "cut short" : "malformed",
			       json_offset(&reader->json), json_line(&reader->json));
	else if (!reader->markers)
		warning("%s: the trace holds no markers or counters; record it with more "
			"categories",
			name);
	warn_of(reader, reader->malformed, "that are malformed JSON",
		"have the program escape its strings");
	warn_of(reader, reader->timeless, "with no \"ts\", or a bad \"ts\" or \"dur\",",
		"give each a number of microseconds");
	if (reader->malformed.count || reader->timeless.count)
		sink_incomplete(sink);
	if (reader->earliest < JSON_TIME_ZERO)
		note("%s: some times are below zero, so all are moved later by %" PRIu64 " ns",
		     name, JSON_TIME_ZERO - reader->earliest);
	if (reader->pictures)
		note("%s: the slices that picture stacks and labels are left out, %" PRIu64
		     " in all; for the samples, decode the recording itself",
		     name, reader->pictures);
	chrome_report_unread(reader->unread, sink);
}

static void give_events(struct chrome_json *reader, struct trace_model *model)
{
	for (struct sorter_item item; sorter_next(reader->sorter, &item);) {
		struct cursor held = cursor_over(item.bytes);
		struct trace_event event;
		struct frame_verdict verdict;
		held_event_unpack(&held, item.time ? item.time - reader->earliest : 0, &event,
				  &verdict);
		if (event.kind == TRACE_END && !reader->ends_have_names)
			event.name = TEXT("");
		json_samples_give(reader, item.time, model);
		struct interval_detail detail;
		if (event.kind == TRACE_STATE_END && event.scope.size)
			chrome_json_unpack_fields(reader->dictionary, &event, &detail);
		trace_model_add(model, &event);
	}
	json_samples_give(reader, NO_TIME, model);
}

static void release(struct chrome_json *reader)
{
	sorter_destroy(reader->sorter);
	json_release(&reader->json);
	json_event_release(&reader->event);
	string_table_release(&reader->named_ids);
	string_table_release(&reader->begun_names);
	buffer_release(&reader->held);
	buffer_release(&reader->scratch);
}

static void read_chrome_json(struct input *input, const struct decode_options *options,
			     struct sink *sink)
{
	struct chrome_json reader = { .json.input = input,
				      .sorter = sorter_create(SORTER_BYTES),
				      .dictionary = sink_dictionary(sink),
				      .samples = json_samples_create(),
				      .earliest = JSON_TIME_ZERO };
	enum json_flaw flaw = read_outer_value(&reader);
	if (!reader.has_event_list && !reader.markers &&
	    (flaw != JSON_CUT || reader.malformed.count))
		fail("%s is JSON, but has no array \"traceEvents\"; save it as a Chrome trace",
		     input->name);
	if (reader.unread[0] && !reader.markers)
		fail("%s is JSON, but its events have no \"ph\"; save it as a Chrome trace",
		     input->name);
	struct trace_source source = { .name = input->name,
				       .place_unit = "offset",
				       .has_switches = reader.has_switches,
				       .clocks = options->trace_clocks };
	json_samples_describe(&reader, &source);
	struct trace_model *model = trace_model_begin(sink, &source);
	*trace_model_clocks(model) = reader.clocks;
	give_events(&reader, model);
	report(&reader, flaw, sink);
	json_samples_finish(&reader);
	unique_tids_finish(&reader.tids, sink);
	release(&reader);
	trace_model_end(model);
}

static void note_key(void *has_key, const struct json_token *token)
{
	*(bool *)has_key |= token->kind == JSON_KEY && token->depth <= 2;
}

/* What tells a trace from other JSON may follow a member of any length. */
static bool starts_as_chrome_json(struct text start)
{
	bool has_key = false;
	json_peek(start, note_key, &has_key);
	return has_key;
}

const struct format chrome_json_format = {
	.name = "Chrome trace JSON",
	.is_symbolized = true,
	.recognise = starts_as_chrome_json,
	.read = read_chrome_json,
};
