/*
 * Turns a trace's events into one segment of intervals, markers and counters (stream/timed.h).
 *
 *	model = trace_model_begin(sink, &source);
 *	for (each event, in time order)
 *		trace_model_add(model, &event);
 *	trace_model_end(model);
 *
 * In between, a reader may call sink_fact(), sink_record(), sink_lost(), sink_incomplete(),
 * sink_note_binary() and sink_truncated(). The model makes the other calls, among them
 * sink_checkpoint(): so the dictionary may be reset at the end of every trace_model_add(), and at
 * no other time.
 */
#pragma once

#include "input/sink/sink.h"
#include "trace/clocks.h"
#include "trace/event.h"

/*
 * TRACE_END closes the innermost marker that TRACE_BEGIN opened with the same `cookie`, and with
 * the same `name` if the end has one. One with this cookie lasts as long as the marker around it.
 */
#define NEVER_ENDED UINT64_MAX

struct trace_source {
	const char *name;	/* of the input; borrowed until the end */
	const char *place_unit; /* what an event's `place` counts: "line" or "offset" */
	bool has_switches;	/* set it when that is known before the first one */
	bool has_pids;		/* likewise, when a thread's own events will give its process */
	bool has_stacks; /* in its intervals; their unnamed frames are counted for any reader */
	/* Those of TRACE_SAMPLE's samples, and further lines of meta_info; see recording_meta. */
	const struct text *events;
	size_t event_count;
	struct text fields;
	/* Gets the clock facts at the end, or is NULL: decode_options.trace_clocks. */
	struct trace_clocks *clocks;
};

struct trace_model *trace_model_begin(struct sink *sink, const struct trace_source *source);

/*
 * An event from slightly before the last is moved up to it, with a warning at the end. One from
 * long before, or past a limit on markers, fails the program.
 */
void trace_model_add(struct trace_model *model, const struct trace_event *event);

struct thread_facts {
	struct text name; /* lasts until the next event */
	int64_t pid;
};

/* What the events so far have said of a thread: else no name, and NO_ID. */
struct thread_facts trace_model_thread(struct trace_model *model, int64_t tid);

/* For the reader to fill in, at any time before the end. */
struct trace_clocks *trace_model_clocks(struct trace_model *model);

/* Writes what is still open as partial, warns of what was amiss, ends the segment, and frees it. */
void trace_model_end(struct trace_model *model);
