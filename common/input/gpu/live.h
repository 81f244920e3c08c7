/* Samples a running GPU, one run of umr for each snapshot. */
#pragma once

#include "input/gpu/capture.h"
#include "os/output.h"

struct live_request {
	const char *program, *ring;
	uint64_t snapshots; /* that catch a wave in `stage` */
	enum shader_stage stage;
	const struct output *output; /* sampling ends when its reader has gone */
};

/*
 * Adds a source to the capture. SIGINT, SIGTERM, SIGHUP and SIGQUIT end it after the current
 * snapshot. When umr gives out, it says so and returns false, or fails if nothing was caught.
 */
bool live_sample(struct capture *capture, const struct live_request *request);
