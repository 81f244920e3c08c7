/* A timeline's layout, and the data from which its script redraws it. */
#pragma once

#include "output/svg/bars.h"
#include "output/svg/page.h"

enum { PLOT_LEFT = 76, PLOT_WIDTH = PAGE_WIDTH - PAGE_MARGIN - PLOT_LEFT };
enum { MARKER_HEIGHT = 15, COUNTER_HEIGHT = 36 };

struct placed_track {
	size_t index; /* in history.tracks */
	const struct stretch *segment;
	unsigned top, height;
	double low, high; /* of a counter */
};

struct timeline_data {
	struct history history;
	struct bars bars;
	struct page page;
	ARRAY(struct placed_track) tracks;
	bool is_clock;
	bool *is_partial; /* by bar: it holds a partial slice */
	uint64_t budget;  /* or 0 */
	unsigned lane_height;
	unsigned upper_axis; /* or 0 */
	unsigned bottom;
	double bar_width;
};

/* Appends it to page.text. */
void add_lane_name(struct timeline_data *timeline, const struct lane *lane);
void add_timeline_data(struct timeline_data *timeline);

/* Where a marker or a value begins and ends, in bars. */
void entry_edges(const struct timeline_data *timeline, const struct placed_track *track,
		 const struct track_entry *entry, double edges[2]);
