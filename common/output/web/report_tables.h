/* The report's small tables: recording.js's Tables, as JSON. */
#pragma once

#include "output/svg/tracks.h"
#include "output/web/frame_list.h"

/* After legend_finish() and tracks_thin(). */
void add_report_tables(struct buffer *json, const struct journal *journal,
		       const struct legend *legend, const struct frame_list *frames,
		       const struct tracks *tracks);
