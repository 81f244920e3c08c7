/* Writes rocprofv3's samples as a stream. */
#pragma once

#include "input/gpu/pc_samples.h"
#include "input/gpu/shaders.h"
#include "stream/stage.h"

/*
 * Writes a segment for each source of samples, and warns of whatever was doubtful. They are all in
 * the compute stage, and are left out unless `stage` is that or STAGE_COUNT.
 */
void pc_stream_write(struct pc_samples *all, enum shader_stage stage, struct stage *source);
