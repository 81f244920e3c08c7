/* Holds a stream until its slow slices are known, and then hands it on with the label `pace`. */
#pragma once

#include "frames/causes/slice_times.h"
#include "hold/segment_spool.h"
#include "stream/stage.h"

/* Empty when zeroed. */
struct pace_labeller {
	ARRAY(struct held_segment) segments;
};

/* Takes every item, after `times` has. */
void pace_hold(struct pace_labeller *labeller, const struct slice_times *times,
	       const struct stream_item *item);
/* Partial slices get no label. Frees what it held. */
void pace_write(struct pace_labeller *labeller, const struct slice_times *times,
		struct stage *stage);
