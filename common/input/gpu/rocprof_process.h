/* The tables of one process in rocprofv3's JSON, and how they place its samples. */
#pragma once

#include "input/gpu/pc_samples.h"

struct code_object {
	uint64_t id, base, delta;
	uint32_t file;
};

struct kernel_symbol {
	uint64_t id, object, address;
	uint32_t name;
};

/* Compared as bytes. */
struct sampled_pc {
	uint64_t object, offset;
	int64_t instruction; /* in `instructions` and `comments`, or -1 */
};

struct listed_dispatch {
	uint64_t id, kernel;
};

/* Empty when zeroed. Texts are ids in pc_samples.texts. */
struct rocprof_process {
	ARRAY(uint32_t) instructions;
	ARRAY(uint32_t) comments;
	ARRAY(struct code_object) objects;
	ARRAY(struct kernel_symbol) kernels;
	ARRAY(struct listed_dispatch) dispatches;
	struct tuple_table pcs; /* until the process ends, a sample's `site` is an id in this */
};

/* Gives the source's samples their sites and its dispatches their kernels. Empties the process. */
void rocprof_process_end(struct rocprof_process *process, struct pc_samples *all,
			 struct pc_source *source);
