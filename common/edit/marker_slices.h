/* Makes slices of the markers that a pattern matches: --during and --between. */
#pragma once

#include "edit/slice_boundaries.h"
#include "edit/thread_tally.h"

struct marker_match {
	struct span span;
	uint32_t thread, name;
	bool is_partial;
	bool may_enclose; /* else what overlaps it is beside it, as asynchronous markers are */
};

/* Set `pattern`, `option` and `is_between`, and zero the rest. */
struct marker_slices {
	struct pattern *pattern;
	const char *option;
	bool is_between;

	/* Of the current segment. */
	ARRAY(struct marker_match) matches;
	struct string_table names;
	struct thread_tally tally;
	bool has_markers;
};

void marker_slices_note(struct marker_slices *slices, const struct dictionary *dictionary,
			const struct sample *timed);

/*
 * At the end of each segment: the slices within `span`, which it narrows to them. Fails when none
 * is whole.
 */
struct slice_boundaries marker_slices_take(struct marker_slices *slices,
					   const struct stream_view *view, struct text meta_info,
					   struct span *span);
