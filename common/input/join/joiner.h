/*
 * Gives a trace's intervals the stacks of a recording. Items come in time order and leave about a
 * quarter of a second later, so its memory does not follow the length of the input.
 *
 *	intervals:  |------- running -------|-- sleeping --|- runnable -|
 *	samples:        a        b          w
 *	out:        |---a----|------b-------|------w-------|-----w------|
 *
 * A running interval is given at its beginning, and before a sample of that time. A wait sample is
 * given WAIT_SAMPLE_LEAD early. Anything else is given at any time from its beginning to its end.
 */
#pragma once

#include "input/join/threads.h"
#include "input/sink/sink.h"

/* In ns. A stack recorded further than this from a switch-out is that of another wait. */
enum { WAIT_TOLERANCE = 500000, WAIT_SAMPLE_LEAD = WAIT_TOLERANCE + 1 };

/* Whether it was taken as its thread was switched out. */
bool is_wait_sample(const struct dictionary *dictionary, const struct sample *sample);

static inline bool is_running_interval(const struct context *context)
{
	return context->kind == KIND_INTERVAL && !context->off_cpu && !context->state_unknown;
}

/*
 * Begins the sink's segment. `meta_info` and `input` are the recording's. All ids are of the sink's
 * dictionary, which may be reset between two calls. The threads may be added to at any time.
 */
struct joiner *joiner_create(struct sink *sink, struct text meta_info, const char *input,
			     struct recorded_threads *threads);
/* Takes a sample, an interval or a timed record. */
void joiner_add(struct joiner *joiner, uint64_t time, const struct sample *item);
/* Writes what is left, says what was left out, and frees it. The segment stays open. */
void joiner_finish(struct joiner *joiner);

/* The recording's `meta_info:` for a joined segment. */
void build_joined_meta_info(struct buffer *record, struct text meta_info, bool gives_intervals);
