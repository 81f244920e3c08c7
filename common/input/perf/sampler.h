/* Turns sample records into the sink's samples. */
#pragma once

#include "input/perf/machine.h"
#include "input/perf/stacks/deferred.h"
#include "input/perf/stacks/stack_cache.h"
#include "input/perf/stacks/user_stack.h"

struct sampler {
	struct machine *machine;
	struct sink *sink;
	struct namer namer;
	struct stack_cache *stacks;
	struct user_stacks user_stacks;
	struct deferred_samples deferred;
	uint64_t stackless_count; /* of samples whose deferred user stack never came */
	struct tuple_table counters;
	ARRAY(uint64_t) last_values; /* by index in `counters` */
	struct buffer name;
	bool has_waits; /* so any sample may lend its stack to one */
};

void sampler_init(struct sampler *sampler, struct machine *machine,
		  const struct decode_options *options, struct sink *sink);
void sampler_release(struct sampler *sampler);

/* Each returns false when the record is too short. The sink's segment must have begun. */
bool sampler_add(struct sampler *sampler, const struct record *record);
bool sampler_add_deferred_chain(struct sampler *sampler, const struct record *record);

/* Hands over the thread's samples that still wait for a user stack. */
void sampler_end_thread(struct sampler *sampler, int32_t tid);
/* The same for all threads; then tells of stacks that are incomplete. */
void sampler_finish(struct sampler *sampler);
