/* Finds the span of time that sp-window keeps. */
#pragma once

#include "match/pattern.h"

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

struct window *window_create(struct stream_view *view, const struct window_settings *settings);
void window_destroy(struct window *window);

bool window_is_narrowed(const struct window *window);

/* Looks for markers. */
void window_note_sample(struct window *window, const struct sample *sample);
/* At the end of each segment. Fails on a marker that never occurred, and on an empty window. */
struct span window_resolve(struct window *window);

/* At a segment's first sample: whether the options and the stream allow window_foresee(). */
bool window_may_stream(const struct window *window, bool is_sliced);
/* Whether --from-first has yet to match. */
bool window_awaits_match(const struct window *window);
/*
 * After a sample at `now`: false while the window is not known. Else what window_resolve() will
 * give, but for being cut at the stream's end.
 */
bool window_foresee(const struct window *window, uint64_t now, struct span *span);

/* Says that the marker does not occur in the current segment, and how to find one that does. */
_Noreturn void fail_missing_marker(const struct stream_view *view, const struct pattern *marker);
