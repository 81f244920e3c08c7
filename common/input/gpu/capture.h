/*
 * Everything read from umr. It is held until the input ends, since any later listing may be the
 * one that tells which shader a wave was in.
 */
#pragma once

#include "input/gpu/shaders.h"
#include "stream/sample.h"

struct wave {
	uint64_t pc;	/* 0 for hits that umr's profiler counted but did not place */
	uint64_t count; /* 1, but for the hits of umr's profiler */
	uint64_t snapshot;
	uint64_t time; /* or NO_TIME */
	uint32_t vmid;
	uint32_t listed; /* the shader that was listed with it, or NO_SHADER */
	uint32_t shader; /* set by capture_attribute() */
	bool is_tainted; /* umr says that it may have changed while it was read */
};

/* One file, or one live run. It becomes a segment. */
struct wave_source {
	const char *name;
	size_t first_wave;
	uint64_t garbage; /* waves whose registers made no sense */
};

/* Empty when zeroed. */
struct capture {
	struct shader_set code;
	ARRAY(struct wave) waves;
	ARRAY(struct wave_source) sources;
	uint64_t snapshot; /* rises with each snapshot or listing of the ring */
};

/* `name` is borrowed. */
void capture_start_source(struct capture *capture, const char *name);
void capture_release(struct capture *capture);

/*
 * Gives a shader to each wave from `first` on, by all that is known so far. Returns the hits that
 * several shaders could claim, none of them from the wave's own snapshot.
 */
uint64_t capture_attribute(struct capture *capture, size_t first);

static inline const struct shader *shader_of(const struct capture *capture, const struct wave *wave)
{
	return &capture->code.shaders.items[wave->shader];
}

/* Whether the wave is in `stage`; every wave is in STAGE_COUNT. */
static inline bool wave_is_in(const struct capture *capture, const struct wave *wave,
			      enum shader_stage stage)
{
	return stage == STAGE_COUNT || shader_stage(shader_of(capture, wave)) == stage;
}
