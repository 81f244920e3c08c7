/* The parts of the reader of Chrome trace JSON, whose events are held until all can be sorted. */
#pragma once

#include "hold/sorter.h"
#include "input/chrome/event.h"
#include "input/chrome/json_event.h"
#include "input/json.h"
#include "trace/model.h"

/* A time may be below zero, so it is held as this much more. 0 stands for "before all". */
#define JSON_TIME_ZERO (UINT64_C(1) << 63)

/* Something that is left out, and reported at the end. */
struct json_flaws {
	uint64_t count, first_line;
};

struct chrome_json {
	struct json_reader json;
	struct json_event event;
	struct sorter *sorter;
	struct dictionary *dictionary;
	struct buffer held, scratch;
	struct unique_tids tids;
	struct string_table named_ids; /* of threads and processes that have no number */
	struct trace_clocks clocks;
	struct json_samples *samples;

	/* Some writers give an end any name, so names count only where one repeats a beginning's.
	 */
	struct string_table begun_names;
	bool ends_have_names;

	bool has_event_list, has_switches;
	uint64_t earliest; /* at most JSON_TIME_ZERO */
	uint64_t markers, pictures;
	uint64_t unread[PHASES];
	struct json_flaws malformed, timeless;
};

/* json.c */
void chrome_json_hold(struct chrome_json *reader, const struct trace_event *event, uint64_t rank);
/* A number of microseconds as a time to hold. False, and counted, when it is none. */
bool chrome_json_time(struct chrome_json *reader, struct text number, uint64_t *time);
/* Gives the event the thread and process of the JSON event in hand. */
void chrome_json_place(struct chrome_json *reader, struct trace_event *event);

/* json_exported.c. In each, `event` has the time. */
/* What sp-export wrote from a trace. Returns false for an event of any other origin. */
bool chrome_json_add_exported(struct chrome_json *reader, const struct chrome_event *chrome,
			      struct trace_event *event);
/* A held TRACE_STATE_END has its further fields as its `scope`. This makes them its `detail`. */
void chrome_json_unpack_fields(struct dictionary *dictionary, struct trace_event *end,
			       struct interval_detail *detail);
/* A thread's state, as Perfetto's phase T gives it. */
void chrome_json_add_state(struct chrome_json *reader, const struct chrome_event *chrome,
			   struct trace_event *event);

/* json_samples.c: call stack samples, which wait in memory. */
struct json_samples *json_samples_create(void);
/* A member of "stackFrames". */
void json_samples_add_frame(struct json_samples *samples, struct text id, struct json_value frame);
/* The event in hand as one of "samples", or of the phase P. False if it is of no known kind. */
bool json_samples_add(struct chrome_json *reader);
/* After the last: fills in the events, which last until the finish. */
void json_samples_describe(struct chrome_json *reader, struct trace_source *source);
/* Gives the model those before `time`. */
void json_samples_give(struct chrome_json *reader, uint64_t time, struct trace_model *model);
void json_samples_finish(struct chrome_json *reader);
