/*
 * Joins a recording with traces of the same run. Each file is decoded and held (parts.h), each
 * trace is put on the recording's clock (alignment.h), and all are merged by time.
 * A recording that is its own trace is joined as it is read (own_trace.h).
 */
#pragma once

#include "cli/options.h"
#include "input/bundle.h"
#include "input/format.h"

struct join_options {
	struct arguments traces;     /* these give the threads' states, and their markers */
	struct arguments markers;    /* these only the markers */
	bool sched;		     /* the recording is its own trace */
	bool if_possible;	     /* the same if it has both stacks and scheduler events */
	const char *offset;	     /* as it was typed, or NULL */
	const struct bundle *bundle; /* that the recording came in, which adds its own; or NULL */
};

static inline bool join_is_wanted(const struct join_options *options)
{
	return options->traces.count || options->markers.count || options->sched ||
	       options->if_possible || options->bundle;
}

/* Fails on options that cannot work, before anything is read. */
void join_check_options(const struct join_options *options, struct arguments recordings);

/* Writes one segment. Nothing of `recording` may have been consumed. */
void join_recording(struct input *recording, const struct format *format,
		    const struct join_options *options, const struct decode_options *decoding,
		    struct sink *sink);
