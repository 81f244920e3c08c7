/* A row for a track of markers, of GPU jobs, or of a counter's values. */
#pragma once

#include "output/svg/chart.h"
#include "output/svg/tracks.h"

/* After tracks_thin(). The markers that nest on a thread get no title. */
void add_track_row(struct chart *chart, const struct tracks *tracks, size_t index);

/*
 * Adds the first `most` of the tracks that belong to no thread: the GPU's queues, and then the
 * fullest. Returns how many there are.
 */
size_t add_other_track_rows(struct chart *chart, const struct tracks *tracks, size_t most);
