/* Finds the span of time that sp-window keeps, and clips samples to it. */
#pragma once

#include "match/pattern.h"
#include "stream/spool.h"

/* One end, as typed. At most one of the three is given; none means the stream's own. */
struct window_end_settings {
	const char *time;	  /* a duration after the stream's start, or @NS */
	const char *first, *last; /* patterns */
};

struct window_settings {
	struct window_end_settings from, to;
	uint64_t skip, head, tail;
	bool has_head, has_tail;
};

struct window *window_create(struct stream_reader *reader, const struct window_settings *settings);
void window_destroy(struct window *window);

/* Looks for markers. */
void window_note_sample(struct window *window, const struct sample *sample);
/* At the end of each segment. Fails on a marker that never occurred, and on an empty window. */
struct span window_resolve(struct window *window);

/* False when the sample lies outside. */
bool clip_sample(const struct dictionary *dictionary, struct span span, struct sample *sample);
/* The spool's next sample in the span, clipped. At the end, rewinds it and returns false. */
bool next_clipped_sample(struct spool *spool, const struct dictionary *dictionary, struct span span,
			 struct sample *sample);

/* Says that the marker does not occur in the current segment, and how to find one that does. */
_Noreturn void fail_missing_marker(const struct stream_reader *reader,
				   const struct pattern *marker);
