/* Places a timeline's lanes and tracks, and draws the tracks. */
#pragma once

#include "output/svg/timeline_data.h"

/*
 * From the top: each lane with its thread's markers, and then the fullest other tracks. Notes what
 * has no room.
 */
void lay_out_timeline(struct timeline_data *timeline);

/* What a zoom leaves as it is, and what it moves. */
void draw_track_caption(struct timeline_data *timeline, const struct placed_track *placed);
void draw_track(struct timeline_data *timeline, const struct placed_track *placed);
