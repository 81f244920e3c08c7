/* Where one slice ends and the next begins. */
#pragma once

#include "match/pattern.h"
#include "stream/spool.h"

struct slice_boundaries {
	ARRAY(uint64_t) times;	 /* rising; there is one more slice than boundaries */
	bool belongs_to_earlier; /* an instant that falls on a boundary */
};

/* Each fails past the limit on slices. Release with free(times.items). */
struct slice_boundaries boundaries_every(struct span span, uint64_t length);
/* The ends of the runs of matching samples, on the thread that has the most of them. */
struct slice_boundaries boundaries_at_marker(const struct stream_reader *reader,
					     struct spool *spool, struct span span,
					     struct pattern *marker);

/* The slice in which a sample from `begin` to `end` starts. */
size_t slice_at(const struct slice_boundaries *boundaries, uint64_t begin, uint64_t end);
