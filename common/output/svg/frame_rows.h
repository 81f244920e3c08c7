/* A row with a bar for each frame: its length and its verdict, as the table of frames has them. */
#pragma once

#include "frames/causes/slow_frames.h"
#include "output/svg/chart.h"
#include "output/svg/plot.h"

/* Judges frames and seeks their causes as sp-hitches does. */
struct hitches *plot_hitches_create(struct stream_view *view, const struct plot_options *options);

/* Whether its budget gave some verdict, and so means something to a reader. */
bool shows_budget(const struct frame_table *table, const struct surface *surface);

/* For `count` series of the chart's axis, from `first`. Slow frames get their causes. */
void add_frame_row(struct chart *chart, const struct hitches *hitches, size_t first, size_t count);
