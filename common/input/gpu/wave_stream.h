/* Writes a capture as a stream. */
#pragma once

#include "input/gpu/capture.h"
#include "stream/stage.h"

#define WAVE_EVENT "gpu-waves"
#define WAVE_FILE "[amdgpu]"
#define STAGE_LABEL "stage"

/* Writes the records that begin a segment of waves. */
void wave_segment_start(struct stage *source, const char *input);

/*
 * Attributes the waves, writes those in `stage` (see wave_is_in()) with a segment per source, and
 * warns of whatever was doubtful. The output stays open.
 */
void wave_stream_write(struct capture *capture, enum shader_stage stage, struct stage *source);
