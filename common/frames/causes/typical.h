/* Where the time of a surface's typical frame goes, and what bounds its rate. */
#pragma once

#include "frames/causes/slow_frames.h"

/* Adds whole sentences; nothing when the paths tell nothing. For a launch, its time by kind. */
void add_typical_frame(struct buffer *out, struct hitches *hitches, const struct surface *surface);
