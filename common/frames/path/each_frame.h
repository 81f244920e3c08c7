/* Writes the critical path of each frame of sp-frames, as the input comes; see sp-blame(1). */
#pragma once

#include "frames/path/sweep.h"

struct each_frame_options {
	bool is_live, keeps_all;
};

/* The sweep is borrowed. */
struct each_frame *each_frame_create(struct sweep *sweep, struct each_frame_options options);
void each_frame_take(struct each_frame *self, const struct stream_item *item);
void each_frame_destroy(struct each_frame *self);
