/* Where one slice ends and the next begins. */
#pragma once

#include "edit/clipper.h"
#include "match/pattern.h"

#define NO_SLICE UINT32_MAX

/* The boundaries cut time into regions, one more than they are. Empty when zeroed. */
struct slice_boundaries {
	ARRAY(uint64_t) times;	 /* rising */
	bool belongs_to_earlier; /* an instant that falls on a boundary */

	/* From markers. Without these, each region is the slice of its number. */
	ARRAY(uint32_t) slices;		 /* by region; NO_SLICE for time that is left out */
	ARRAY(struct named_slice) named; /* their names are in `texts` */
	size_t count; /* of those, without an unfinished last one that gets no samples */
	struct string_table texts;
	bool clips_markers; /* else a marker stays whole, in the slice where it begins */
};

/* Each fails past the limit on slices. */
struct slice_boundaries boundaries_every(struct span span, uint64_t length);
/* The ends of the matching waits or runs of samples, on the thread that has the most of them. */
struct slice_boundaries boundaries_at_samples(const struct stream_view *view,
					      struct segment_spool *spool, struct text meta_info,
					      struct span span, struct pattern *pattern);
void boundaries_release(struct slice_boundaries *boundaries);

void check_slice_count(const char *option, uint64_t count, const char *remedy);

/* The region in which a sample from `begin` to `end` starts. */
size_t region_at(const struct slice_boundaries *boundaries, uint64_t begin, uint64_t end);

static inline uint32_t slice_of_region(const struct slice_boundaries *boundaries, size_t region)
{
	return boundaries->slices.count ? boundaries->slices.items[region] : (uint32_t)region;
}
