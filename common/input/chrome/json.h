/* The parts of the reader of Chrome trace JSON, whose events are held until all can be sorted. */
#pragma once

#include "hold/sorter.h"
#include "input/chrome/event.h"
#include "input/chrome/json_event.h"
#include "trace/clocks.h"

struct chrome_json {
	struct json_reader json;
	struct json_event event;
	struct sorter *sorter;
	struct buffer held, scratch;
	struct unique_tids tids;
	struct string_table named_ids; /* of threads and processes that have no number */
	struct trace_clocks clocks;

	size_t events_depth; /* of the tokens that open events; 0 outside their array */
	bool is_in_event, awaits_events, awaits_text, has_event_list, has_switches;
	uint64_t markers, pictures, profile_chunks, timeless;
};

/* chrome_json.c */
void chrome_json_hold(struct chrome_json *reader, const struct trace_event *event, uint64_t rank);
/* The event in hand's `ts` or `dur`. Fails when it is no such number. */
uint64_t chrome_json_time(const struct chrome_json *reader, enum json_member member);

/*
 * chrome_json_exported.c: what sp-export wrote from a trace. `event` has the time. Returns false
 * for an event of any other origin.
 */
bool chrome_json_add_exported(struct chrome_json *reader, const struct chrome_event *chrome,
			      struct trace_event *event);
