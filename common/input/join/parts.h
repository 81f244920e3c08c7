/* A recording and its traces, each decoded and held until they are combined. */
#pragma once

#include "input/format.h"
#include "input/join/evidence.h"
#include "input/join/queue.h"
#include "input/join/threads.h"
#include "input/notes.h"
#include "trace/clocks.h"

/* What any decoded input said beside its samples. */
struct heading {
	const char *name;
	struct buffer meta_info;
	ARRAY(struct buffer) records; /* such as binary: */
	struct span span;
	bool has_span;
	uint64_t lost;
	bool is_incomplete;
	struct trace_clocks clocks;
};

/* A trace, or the recording's own scheduler events. */
struct layer {
	struct heading heading;
	bool gives_states; /* and not only markers */
	bool is_own;
	bool is_alone; /* so its waits can be queued by their ends, which is how they are written */
	int64_t offset; /* added to its times */
	struct queue queue;

	bool has_states, has_markers, has_threads, shares_threads, has_times;
	struct span times; /* from its first item to its last */
	struct evidence evidence;
};

/* Set `sink`, and zero the rest. */
struct parts {
	struct sink *sink;
	struct heading heading; /* all but the layers are the recording's */
	struct recording_notes notes;
	struct recorded_threads threads;
	struct evidence evidence;
	bool has_samples;
	struct queue samples;
	struct queue waits; /* the samples that were taken as a thread was switched out */
	struct queue timeless;

	ARRAY(struct layer *) layers;
};

/* Reads the recording. Its intervals, or with `own_sched` its scheduler events, become a layer. */
void parts_read_recording(struct parts *parts, struct input *input, const struct format *format,
			  struct decode_options options, bool own_sched);
/* Adds a layer. The recording must have been read. */
struct layer *parts_read_trace(struct parts *parts, struct input *input,
			       const struct format *format, struct decode_options options,
			       bool gives_states, bool is_last);

void parts_drop_last_layer(struct parts *parts);

/* Whether some layer says when threads ran, so that the result is intervals. */
bool parts_give_intervals(const struct parts *parts);

void parts_release(struct parts *parts);
