/* Holds a stream until its slow slices are known, and then hands it on with the label `pace`. */
#pragma once

#include "frames/table.h"
#include "hold/segment_spool.h"
#include "stream/stage.h"

/* Empty when zeroed. */
struct pace_labeller {
	ARRAY(struct held_segment) segments;
};

/* Takes every item, after `table` has. */
void pace_hold(struct pace_labeller *labeller, const struct frame_table *table,
	       const struct stream_item *item);
/* Partial slices get no label. Frees what it held. */
void pace_write(struct pace_labeller *labeller, const struct frame_table *table,
		struct stage *stage);
