/*
 * Everything read from rocprofv3. It is held until the input ends, since its samples are in no
 * order, and what names their kernels may come after them.
 */
#pragma once

#include "base/string_table.h"
#include "base/tuple_table.h"
#include "os/input.h"

/* A text is an id in pc_samples.texts, where 0 is the empty one. */

/* What samples repeat, compared as bytes. */
struct pc_site {
	uint64_t address; /* or 0 */
	uint32_t file, instruction, comment;
	uint32_t kernel; /* the one that the address seems to be in, for want of a dispatch */
};

struct pc_sample {
	uint64_t time, dispatch;
	uint32_t site;
	uint16_t stall, type; /* in pc_samples.states, where 0 is the empty text too */
};

struct kernel_dispatch {
	uint32_t kernel;
	uint64_t start, end; /* or 0 */
};

/* A CSV file, or one process of a JSON file. One that has samples becomes a segment. */
struct pc_source {
	const char *name;
	bool is_csv, is_kernel_trace;
	int64_t pid; /* or NO_ID */
	ARRAY(struct pc_sample) samples;
	struct tuple_table dispatch_ids;
	ARRAY(struct kernel_dispatch) dispatches; /* by id in `dispatch_ids` */
};

/* Empty when zeroed. */
struct pc_samples {
	struct string_table texts, states;
	struct tuple_table sites;
	ARRAY(struct pc_source) sources;
};

/* The input's name is borrowed. The pointer lasts until the next source is started. */
struct pc_source *pc_source_start(struct pc_samples *all, const struct input *input);
void pc_source_add(struct pc_source *source, struct pc_sample sample);
/* False when the id is taken by another kernel. */
bool pc_source_add_dispatch(struct pc_source *source, uint64_t id, struct kernel_dispatch dispatch);
void pc_samples_release(struct pc_samples *all);

/*
 * For stochastic sampling. rocprofv3 gives every sample a type and a reason, but the first holds
 * only when the instruction was issued, and the second only when it was not.
 */
void pc_sample_set_state(struct pc_samples *all, struct pc_sample *sample, bool was_issued,
			 struct text type, struct text reason);

/* Each takes the input unread, and returns false, having consumed nothing, unless it is its own. */
bool rocprof_csv_read(struct pc_samples *all, struct input *input);
bool rocprof_json_read(struct pc_samples *all, struct input *input);
