/*
 * Lays traces over each other, thread by thread. Given their intervals in the order in which they
 * begin, it makes intervals that have one trace's state and the markers of all. It also puts
 * samples under the markers that are open at their time.
 */
#pragma once

#include "input/join/queue.h"
#include "input/sink/sink.h"

/* All ids are of the sink's dictionary. The intervals go to `out`, but not in order. */
struct overlay *overlay_create(struct sink *sink, const char *input, size_t layer_count,
			       struct queue *out);
/* Writes what is still open, and frees it. */
void overlay_finish(struct overlay *overlay);

/* Without `gives_state`, only the interval's markers are used. */
void overlay_add(struct overlay *overlay, size_t layer, const struct sample *interval,
		 bool gives_state);
/* Its new stack lasts until the next call. */
void overlay_mark(struct overlay *overlay, int64_t traced_tid, struct sample *sample);
