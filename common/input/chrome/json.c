/* The format of Chrome trace JSON: an array of events, alone or as `traceEvents` of an object. */
#include "input/chrome/json.h"

#include "input/format.h"
#include "input/ftrace/ftrace_text.h"
#include "os/lines.h"
#include "stream/exported_trace.h"
#include "trace/held_event.h"
#include "trace/model.h"

void chrome_json_hold(struct chrome_json *reader, const struct trace_event *event, uint64_t rank)
{
	reader->held.size = 0;
	held_event_pack(&reader->held, event);
	sorter_add(reader->sorter,
		   (struct sorter_item){ event->time, rank, buffer_text(&reader->held) });
	reader->markers += event->kind != TRACE_THREAD_NAME;
}

uint64_t chrome_json_time(const struct chrome_json *reader, enum json_member member)
{
	struct text number = json_event_member(&reader->event, member);
	uint64_t time;
	if (!parse_microseconds(number, &time))
		json_fail(&reader->json,
			  "an event ends whose \"%s\" is \"%.*s\"; it must be a number of "
			  "microseconds from 0 to 9223372036854775",
			  member == MEMBER_TIME ? "ts" : "dur", TEXT_BRIEF(number));
	return time;
}

/* One that is no number gets a spare one, counted down so that no thread has it. */
static int64_t read_id(struct chrome_json *reader, enum json_member member, bool *is_named)
{
	struct text text = json_event_member(&reader->event, member);
	int64_t id = 0;
	*is_named = text.size && !(parse_json_id(text, &id) && id > INT64_MIN / 2);
	return *is_named ? INT64_MIN / 2 - string_table_intern(&reader->named_ids, text) : id;
}

static void place_event(struct chrome_json *reader, struct trace_event *event)
{
	bool is_named;
	int64_t pid = read_id(reader, MEMBER_PID, &is_named);
	event->pid = is_named ? FIRST_SPARE_ID + (INT64_MIN / 2 - pid) : pid;
	if (!json_event_has(&reader->event, MEMBER_PID))
		event->pid = NO_ID;
	int64_t tid = read_id(reader, MEMBER_TID, &is_named);
	event->tid = unique_tid(&reader->tids, pid,
				json_event_has(&reader->event, MEMBER_TID) ? tid : pid);
	if (is_named)
		event->name_when_read = json_event_member(&reader->event, MEMBER_TID);
}

/* Names hold from the start. The process is left for the thread's own events to give. */
static void add_metadata(struct chrome_json *reader, struct trace_event *event)
{
	const struct json_event *json = &reader->event;
	struct text name = json_event_member(json, MEMBER_NAME);
	if (text_is(name, "thread_name") &&
	    !text_is(json_event_member(json, MEMBER_CATEGORY), CATEGORY_PICTURE)) {
		place_event(reader, event);
		event->kind = TRACE_THREAD_NAME;
		event->target = event->tid;
		event->target_name = json_event_argument(json, "name");
		chrome_json_hold(reader, event, 0);
	} else if (text_is(name, SPAN_METADATA)) {
		event->time = chrome_json_time(reader, MEMBER_TIME);
		chrome_json_hold(reader, event, 0);
		event->time += chrome_json_time(reader, MEMBER_DURATION);
		chrome_json_hold(reader, event, 0);
	}
}

/* Each numeric argument is a series, and each id a track. */
static void add_counter(struct chrome_json *reader, struct text name, struct trace_event *event)
{
	const struct json_event *json = &reader->event;
	event->kind = TRACE_COUNTER;
	event->tid = NO_ID;
	event->track = json_event_member(json, MEMBER_ID);
	for (size_t i = 0; i < json->arguments.count; i++) {
		struct json_argument series = json->arguments.items[i];
		event->name = chrome_counter_name(name, json_event_text(json, series.key),
						  &reader->scratch);
		if (parse_double(json_event_text(json, series.value), &event->value))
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
	/* Some writers give one that never ended the duration -1. */
	chrome.has_duration = phase == 'X' && json_event_has(json, MEMBER_DURATION) &&
			      !text_starts_with(json_event_member(json, MEMBER_DURATION), "-");
	if (chrome.has_duration)
		chrome.duration = chrome_json_time(reader, MEMBER_DURATION);
	struct text id =
		json_event_member(json, chrome.id_is_local		  ? MEMBER_LOCAL_ID
					: json_event_has(json, MEMBER_ID) ? MEMBER_ID
									  : MEMBER_GLOBAL_ID);
	if (id.size && !(text_starts_with(id, "0x") ? parse_hex(id, &chrome.id)
						    : parse_decimal(id, &chrome.id)))
		chrome.id = hash_bytes(id.at, id.size);
	return chrome;
}

static void add_event(struct chrome_json *reader)
{
	const struct json_event *json = &reader->event;
	struct text phase = json_event_member(json, MEMBER_PHASE);
	struct trace_event event = BLANK_TRACE_EVENT;
	event.place = json_offset(&reader->json);
	if (text_is(phase, "M"))
		add_metadata(reader, &event);
	reader->profile_chunks += text_is(phase, "P");
	if (phase.size != 1 || !phase.at[0] || !strchr("BEXiIRbenSFTpC", phase.at[0]))
		return;
	if (!json_event_has(json, MEMBER_TIME)) {
		reader->timeless++;
		return;
	}
	struct chrome_event chrome = read_chrome_event(reader, phase.at[0]);
	event.time = chrome_json_time(reader, MEMBER_TIME);
	if (chrome_json_add_exported(reader, &chrome, &event))
		return;
	place_event(reader, &event);
	if (chrome.phase == 'C')
		add_counter(reader, chrome.name, &event);
	else if (chrome_marker(&chrome, &reader->scratch, &event))
		chrome_json_hold(reader, &event, chrome_rank(&event));
}

static void hold_kernel_event(void *receiver, const struct trace_event *event)
{
	struct chrome_json *reader = receiver;
	struct trace_event placed = *event;
	placed.place = json_offset(&reader->json);
	if (event->kind == TRACE_CPU_COUNT || event->kind == TRACE_OVERWRITTEN)
		placed.time = 0;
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

static void take_outer_token(struct chrome_json *reader, const struct json_token *token)
{
	if (token->kind == JSON_ARRAY && (!token->depth || reader->awaits_events)) {
		reader->events_depth = reader->json.loose_depth = token->depth + 1;
		reader->has_event_list = true;
	} else if (token->kind == JSON_STRING && reader->awaits_text) {
		add_system_trace(reader, token->text);
	}
	bool is_key = token->kind == JSON_KEY && token->depth == 1;
	reader->awaits_events = is_key && text_is(token->text, "traceEvents");
	reader->awaits_text = is_key && text_is(token->text, "systemTraceEvents");
}

static void take_token(void *receiver, const struct json_token *token)
{
	struct chrome_json *reader = receiver;
	if (!reader->events_depth) {
		take_outer_token(reader, token);
	} else if (token->depth > reader->events_depth) {
		if (reader->is_in_event)
			json_event_add(&reader->event, token,
				       token->depth - reader->events_depth - 1);
	} else if (token->depth < reader->events_depth) {
		reader->events_depth = reader->json.loose_depth = 0;
	} else if (token->kind == JSON_OBJECT) {
		reader->is_in_event = true;
		json_event_start(&reader->event);
	} else if (reader->is_in_event) {
		reader->is_in_event = false;
		add_event(reader);
	}
}

static void report(const struct chrome_json *reader, bool is_whole, struct sink *sink)
{
	const struct input *input = reader->json.input;
	/* A bare array may lack its end, so that a writer need never finish it. */
	if (!is_whole && !(reader->events_depth == 1 && reader->json.depth == 1))
		sink_truncated(sink, "it is cut short at byte %" PRIu64 ", in line %" PRIu64,
			       input_offset(input), input->line + 1);
	else if (!reader->markers)
		warning("%s: the trace holds no markers or counters; record it with more "
			"categories",
			input->name);
	if (reader->timeless)
		warning("%s: events without \"ts\" are left out, %" PRIu64 " in all; give each its "
			"time in microseconds",
			input->name, reader->timeless);
	if (reader->pictures)
		note("%s: the slices that picture stacks and labels are left out, %" PRIu64
		     " in all; for the samples, decode the recording itself",
		     input->name, reader->pictures);
	if (reader->profile_chunks)
		sink_fact(sink, "left out", "the JavaScript profile; save it as a .cpuprofile");
}

static void read_chrome_json(struct input *input, const struct decode_options *options,
			     struct sink *sink)
{
	struct chrome_json reader = {
		.json = { .input = input, .take = take_token, .receiver = &reader },
		.sorter = sorter_create(SORTER_BYTES)
	};
	bool is_whole = json_read(&reader.json);
	if (is_whole && !reader.has_event_list && !reader.markers)
		fail("%s is JSON, but has no array \"traceEvents\"; save it as a Chrome trace",
		     input->name);
	struct trace_source source = { .name = input->name,
				       .place_unit = "offset",
				       .has_switches = reader.has_switches,
				       .clocks = options->trace_clocks };
	struct trace_model *model = trace_model_begin(sink, &source);
	*trace_model_clocks(model) = reader.clocks;
	for (struct sorter_item item; sorter_next(reader.sorter, &item);) {
		struct cursor held = cursor_over(item.bytes);
		struct trace_event event;
		struct frame_verdict verdict;
		held_event_unpack(&held, item.time, &event, &verdict);
		trace_model_add(model, &event);
	}
	sorter_destroy(reader.sorter);
	report(&reader, is_whole, sink);
	unique_tids_finish(&reader.tids, sink);
	json_event_release(&reader.event);
	string_table_release(&reader.named_ids);
	buffer_release(&reader.held);
	buffer_release(&reader.scratch);
	trace_model_end(model);
}

struct first_keys {
	bool is_array, is_trace;
};

/* Chrome's DevTools put `metadata`, which may be long, before the events. */
static void note_key(void *receiver, const struct json_token *token)
{
	struct first_keys *keys = receiver;
	keys->is_array |= !token->depth && token->kind == JSON_ARRAY;
	if (token->kind != JSON_KEY || token->depth != 1U + keys->is_array)
		return;
	keys->is_trace |=
		text_is_among(token->text, keys->is_array ? "ph"
							  : "traceEvents systemTraceEvents "
							    "displayTimeUnit otherData metadata");
}

static bool starts_as_chrome_json(struct text start)
{
	struct first_keys keys = { 0 };
	json_peek(start, note_key, &keys);
	return keys.is_trace;
}

const struct format chrome_json_format = {
	.name = "Chrome trace JSON",
	.is_symbolized = true,
	.recognise = starts_as_chrome_json,
	.read = read_chrome_json,
};
