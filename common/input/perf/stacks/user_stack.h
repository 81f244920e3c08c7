/* User stacks that the kernel did not walk: saved registers and bytes, or a branch call stack. */
#pragma once

#include <stdatomic.h>

#include "input/perf/code/binaries.h"
#include "input/perf/stacks/call_chain.h"
#include "input/perf/threads.h"
#include "symbols/unwind/unwind.h"

/* A stack that was unwound before its sample's turn (lookahead.h). */
struct early_stack {
	struct address_space *space; /* in which to unwind it */
	bool is_ready;
	struct unwind_result result;
};

/* NULL until it is opened, which only the thread that plays the samples does. */
typedef _Atomic(struct unwind_file *) shared_file;

/* Set `binaries` and zero the rest. */
struct user_stacks {
	struct binaries *binaries;
	ARRAY(shared_file) files; /* by the index of a map's file */
	struct unwinder *unwinder;
	size_t opened_count;
	ARRAY(uint64_t) callers;
	uint64_t stops[UNWIND_STOP_COUNT], unsupported_count;
	struct binary *missing_binary; /* one that stopped a stack */
	uint64_t link_register_count, unsure_leaf_count;

	/* Of the sample being played. */
	const struct thread *thread;
	const struct early_stack *early; /* or NULL */
};

static inline bool has_saved_user_stack(const struct sample_fields *fields)
{
	return fields->registers.size || fields->branches.size;
}

/* Replaces chain->user, until the next call, when the sample holds a better one. */
void user_stacks_rebuild(struct user_stacks *stacks, const struct event *event,
			 const struct sample_fields *fields, const struct thread *thread,
			 struct call_chain *chain);

/* The one for the thread that plays the samples. */
struct unwinder *user_stacks_unwinder(struct user_stacks *stacks);

/*
 * Unwinds a sample if that needs nothing to be opened. Any thread may call it, with an unwinder of
 * its own, if no map has changed since user_stacks_make_room(). The addresses are the unwinder's.
 */
void user_stacks_unwind_early(const struct user_stacks *stacks, struct unwinder *unwinder,
			      const struct event *event, const struct record *record,
			      struct early_stack *stack);
void user_stacks_make_room(struct user_stacks *stacks);

/* Tells which share of the stacks ended early, and why. */
void user_stacks_report(const struct user_stacks *stacks);
void user_stacks_release(struct user_stacks *stacks);
