/* Reads back what output/export/trace_records.c writes, and thread states as Perfetto has them. */
#include "base/protobuf.h"
#include "input/chrome/json.h"
#include "stream/exported_trace.h"
#include "stream/fields.h"
#include "stream/thread_state.h"
#include "trace/sched_state.h"

/* At one time, a thread's state ends, its markers change, and then its next state begins. */
#define RANK_OF_STATE_END 0
#define RANK_OF_JOB 1
#define RANK_OF_STATE_BEGIN UINT64_MAX

static int64_t id_in(struct text digits)
{
	int64_t id;
	return parse_json_id(digits, &id) && id > CPU_HOLDER ? id : NO_ID;
}

static int64_t id_argument(struct json_event *json, const char *key)
{
	return id_in(json_event_argument(json, key));
}

static bool is_true(struct json_event *json, const char *key)
{
	return text_is(json_event_argument(json, key), "true");
}

static enum sched_state state_named(struct text name, bool is_preempted, bool has_reason)
{
	switch (thread_state_named(name)) {
	case THREAD_RUNNING:
		return SCHED_RUNNING;
	case THREAD_RUNNABLE:
		return is_preempted ? SCHED_PREEMPTED : SCHED_RUNNABLE;
	case THREAD_SLEEPING:
		return has_reason ? SCHED_DORMANT : SCHED_SLEEPING;
	case THREAD_UNINTERRUPTIBLE:
		return SCHED_UNINTERRUPTIBLE;
	case THREAD_STOPPED:
		return SCHED_STOPPED;
	default:
		return SCHED_UNKNOWN;
	}
}

/* A lock's owner comes from its marker again, and `khz` holds only for a state's start. */
static const key_id kept_keys[] = { KEY_SERVER,	  KEY_SERVER_PID, KEY_CORE,
				    KEY_WAITS_ON, KEY_QUEUE,	  KEY_INFERRED };

/* Each as its key and its value. */
static struct text pack_fields(struct chrome_json *reader)
{
	struct json_event *json = &reader->event;
	reader->scratch.size = 0;
	for (size_t i = 0; i < COUNT_OF(kept_keys); i++) {
		struct text value =
			json_event_argument(json, key_text(reader->dictionary, kept_keys[i]).at);
		if (!value.size)
			continue;
		add_protobuf_varint(&reader->scratch, kept_keys[i]);
		add_protobuf_bytes(&reader->scratch, value);
	}
	return buffer_text(&reader->scratch);
}

void chrome_json_unpack_fields(struct dictionary *dictionary, struct trace_event *end,
			       struct interval_detail *detail)
{
	*detail = (struct interval_detail){ 0 };
	for (struct cursor packed = cursor_over(end->scope); cursor_left(&packed);) {
		key_id key = (key_id)protobuf_varint(&packed);
		detail->fields =
			fields_append(dictionary, detail->fields, key,
				      intern_foreign_name(dictionary, protobuf_bytes(&packed)));
	}
	end->detail = detail;
}

static void add_state(struct chrome_json *reader, const struct chrome_event *chrome,
		      struct trace_event *event)
{
	struct json_event *json = &reader->event;
	struct text reason = json_event_argument(json, "reason");
	event->kind = TRACE_STATE_BEGIN;
	event->state = state_named(chrome->name, is_true(json, "preempted"), reason.size);
	event->tid = id_argument(json, "tid");
	event->cpu = id_argument(json, "cpu");
	chrome_json_hold(reader, event, RANK_OF_STATE_BEGIN);

	event->kind = TRACE_STATE_END;
	event->time += chrome->duration;
	event->name = reason;
	event->scope = pack_fields(reader);
	event->is_iowait = is_true(json, "iowait");
	event->target = id_argument(json, "waker_tid");
	event->target_name = json_event_argument(json, "waker");
	event->in_interrupt = event->target == NO_ID && event->target_name.size;
	chrome_json_hold(reader, event, RANK_OF_STATE_END);
}

void chrome_json_add_state(struct chrome_json *reader, const struct chrome_event *chrome,
			   struct trace_event *event)
{
	struct json_event *json = &reader->event;
	if (!chrome->duration)
		return;
	event->kind = TRACE_STATE_BEGIN;
	event->state = text_is(chrome->name, "Running") ? SCHED_RUNNING
		       : text_is(chrome->name, "R")	? SCHED_RUNNABLE
							: sched_state_of_letters(chrome->name);
	event->cpu = id_argument(json, "cpu");
	chrome_json_hold(reader, event, RANK_OF_STATE_BEGIN);
	event->kind = TRACE_STATE_END;
	event->time += chrome->duration;
	event->is_iowait = id_argument(json, "io_wait") > 0;
	event->name = json_event_argument(json, "blocked_function");
	chrome_json_hold(reader, event, RANK_OF_STATE_END);
}

static void add_marker(struct chrome_json *reader, const struct chrome_event *chrome,
		       struct trace_event *event)
{
	struct json_event *json = &reader->event;
	int64_t pid = event->pid;
	if (!chrome_marker(chrome, &reader->scratch, event))
		return;
	struct frame_verdict verdict;
	if (event->kind >= TRACE_ASYNC_BEGIN || event->track.size) {
		event->pid = pid;
		event->tid = id_argument(json, "tid");
		event->track = json_event_argument(json, "track");
		if (!event->track.size)
			event->track = event->name;
		struct text names = TEXT(TIMELINE_FIELD_NAMES);
		for (size_t i = 0; i < TIMELINE_FIELDS; i++)
			*verdict_field(&verdict, i) = json_event_find(json, text_take_word(&names));
		event->verdict = &verdict;
		parse_decimal(json_event_argument(json, "inner"), &event->inner_time);
	}
	chrome_json_hold(reader, event, chrome_rank(event));
	event->verdict = NULL;
}

static void add_counter(struct chrome_json *reader, const struct chrome_event *chrome,
			struct trace_event *event)
{
	struct json_event *json = &reader->event;
	json_event_parse_args(json);
	if (!json->arguments.count)
		return;
	struct json_argument series = json->arguments.items[0];
	struct text track = series.key;
	event->kind = TRACE_COUNTER;
	event->tid = NO_ID;
	event->name = chrome->name;
	event->track = text_is(track, "value") ? TEXT("") : track;
	if (parse_double(series.value, &event->value))
		chrome_json_hold(reader, event, 0);
}

/* As the three events that a kernel would have given. */
static void add_job(struct chrome_json *reader, const struct chrome_event *chrome,
		    struct trace_event *event)
{
	struct json_event *json = &reader->event;
	uint64_t start = event->time, queued;
	if (!parse_decimal(json_event_argument(json, "queued"), &queued))
		queued = 0;
	event->family = text_is(json_event_argument(json, "driver"), "kgsl") ? FAMILY_ADRENO
									     : FAMILY_OLD_SCHEDULER;
	event->cookie = event->place;
	event->name = json_event_argument(json, "track");
	event->kind = TRACE_JOB_SUBMIT;
	event->time -= MIN(queued, start - reader->earliest);
	event->tid = id_argument(json, "tid");
	event->pid = id_argument(json, "pid");
	chrome_json_hold(reader, event, RANK_OF_JOB);
	event->tid = event->pid = NO_ID;
	event->kind = TRACE_JOB_RUN;
	event->time = start;
	chrome_json_hold(reader, event, RANK_OF_JOB);
	event->kind = TRACE_JOB_DONE;
	event->time += chrome->duration;
	chrome_json_hold(reader, event, RANK_OF_JOB);
}

bool chrome_json_add_exported(struct chrome_json *reader, const struct chrome_event *chrome,
			      struct trace_event *event)
{
	struct json_event *json = &reader->event;
	if (chrome->category.size < strlen(CATEGORY_PREFIX) ||
	    memcmp(chrome->category.at, CATEGORY_PREFIX, strlen(CATEGORY_PREFIX)) != 0)
		return false;
	bool is_state = text_is(chrome->category, CATEGORY_STATE);
	bool is_job = text_is(chrome->category, CATEGORY_JOB);
	if (text_is(chrome->category, CATEGORY_PICTURE)) {
		reader->pictures += chrome->phase == 'B';
		return true;
	}
	if (!is_state && !is_job && !text_is(chrome->category, CATEGORY_MARKER))
		return false;
	event->pid = id_in(json_event_member(json, MEMBER_PID));
	if (event->pid == EXPORTED_NO_PID)
		event->pid = NO_ID;
	event->tid = id_in(json_event_member(json, MEMBER_TID));
	event->thread_name = json_event_argument(json, "thread");
	event->is_partial = is_true(json, "partial");
	if (is_job)
		add_job(reader, chrome, event);
	else if (is_state && chrome->duration)
		add_state(reader, chrome, event);
	else if (chrome->phase == 'C')
		add_counter(reader, chrome, event);
	else if (!is_state)
		add_marker(reader, chrome, event);
	return true;
}
