/* Cuts samples, intervals and timed records down to a span. */
#pragma once

#include "hold/segment_spool.h"

typedef ARRAY(struct span) span_list;

/* Set `dictionary` and `span`, and zero the rest. */
struct clipper {
	const struct dictionary *dictionary;
	struct span span;
	/* Of the marker last clipped: the markers directly in it, in order. */
	span_list inner;

	struct tuple_table tracks;
	ARRAY(span_list) orphans; /* by track: markers that no later one has enclosed yet */
};

/* Takes each sample or timed record of a segment in turn. False when it lies outside. */
bool clip(struct clipper *clipper, struct sample *sample);
/* The spool's next one in the span, clipped. At the end, rewinds both and returns false. */
bool next_clipped(struct clipper *clipper, struct segment_spool *spool, struct stream_item *item);
/* It can then start on a segment again. */
void clipper_release(struct clipper *clipper);

/* How much of a marker's own time lies in a part of it. */
uint64_t self_within(const struct sample *marker, const span_list *inner, struct span part);
