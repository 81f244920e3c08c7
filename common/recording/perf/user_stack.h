/* User stacks that the kernel did not walk: saved registers and bytes, or a branch call stack. */
#pragma once

#include "recording/perf/binaries.h"
#include "recording/perf/call_chain.h"
#include "recording/perf/threads.h"
#include "symbols/unwind/unwind.h"

/* Set `binaries` and zero the rest. */
struct user_stacks {
	struct binaries *binaries;
	struct unwinder *unwinder;
	ARRAY(uint64_t) callers;
	uint64_t stops[UNWIND_STOP_COUNT], unsupported_count;
	struct binary *missing_binary; /* one that stopped a stack */

	/* Of the stack being unwound. */
	const struct thread *thread;
};

static inline bool has_saved_user_stack(const struct sample_fields *fields)
{
	return fields->registers.size || fields->branches.size;
}

/* Replaces chain->user, until the next call, when the sample holds a better one. */
void user_stacks_rebuild(struct user_stacks *stacks, const struct event *event,
			 const struct sample_fields *fields, const struct thread *thread,
			 struct call_chain *chain);

/* Tells which share of the stacks ended early, and why. */
void user_stacks_report(const struct user_stacks *stacks);
void user_stacks_release(struct user_stacks *stacks);
