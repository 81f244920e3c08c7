/* Asynchronous markers and counters, which are on no thread's stack. */
#pragma once

#include "trace/pieces.h"

/* Empty when zeroed. */
struct trace_tracks {
	struct buffer key;
	struct string_table async_keys, counter_keys;
	ARRAY(struct async_marker *) innermost; /* by async key */
	size_t open_count;
	ARRAY(struct counter) counters; /* by key */
};

/*
 * `thread` may be NULL. With a `serial` that is not 0, only tracks_end_serial() ends the marker.
 * Both ends return false when no marker matches.
 */
void tracks_begin(struct trace_tracks *tracks, const struct trace_event *event,
		  const struct trace_thread *thread, uint64_t serial);
bool tracks_end(struct trace_tracks *tracks, struct pieces *pieces,
		const struct trace_event *event);
bool tracks_end_serial(struct trace_tracks *tracks, struct pieces *pieces, uint64_t serial,
		       uint64_t time);

/* Whether a marker with the event's key is open. */
bool tracks_is_open(struct trace_tracks *tracks, const struct trace_event *event);
/*
 * Makes room: writes as partial the markers of the process that holds most of them, or else all.
 * Returns how many.
 */
size_t tracks_shed(struct trace_tracks *tracks, struct pieces *pieces, uint64_t time);

/* False for a new counter past the limit. */
bool tracks_set_counter(struct trace_tracks *tracks, struct pieces *pieces,
			const struct trace_event *event);

/* Writes what is open as partial, and frees everything. Returns how many markers that was. */
size_t tracks_finish(struct trace_tracks *tracks, struct pieces *pieces, uint64_t time);
