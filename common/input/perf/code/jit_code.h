/*
 * Names code from jitdumps, as `perf inject --jit` would. A dump overrides whatever is mapped at
 * the addresses that it describes. A fork inherits its parent's dump as it was then, and an exec
 * ends it.
 */
#pragma once

#include "input/named_jitdumps.h"
#include "input/perf/code/binaries.h"
#include "input/perf/code/namer.h"
#include "input/perf/stacks/call_chain.h"
#include "input/perf/threads.h"

struct jit_code;

/* `namer` is borrowed. */
struct jit_code *jit_code_create(struct namer *namer);
void jit_code_destroy(struct jit_code *jit);

/* A JIT compiler maps its jit-PID.dump just so that the recording has the path. */
void jit_code_note_dump(struct jit_code *jit, int32_t pid, struct text path, uint64_t time);
void jit_code_note_fork(struct jit_code *jit, int32_t child, int32_t parent, uint64_t time);
void jit_code_note_exec(struct jit_code *jit, int32_t pid);

bool jit_code_has_dumps(const struct jit_code *jit);

/* The user part of a stack, and the places that its addresses have in their maps. */
struct jit_stack {
	int32_t pid;
	uint64_t time;
	const struct call_chain *chain;
	uint64_t return_address_mask;
	place *places; /* of the whole stack */
	size_t depth;
};

/* The stack's places with JIT code named: its own, or a copy that lasts until the next call. */
place *jit_code_rename(struct jit_code *jit, const struct jit_stack *stack);
/* With namer_forget(). */
void jit_code_forget(struct jit_code *jit);

void jit_code_report(const struct jit_code *jit);
