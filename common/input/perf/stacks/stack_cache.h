/*
 * The fast path from a call chain to frames; namer_name() of each address gives the same. The root
 * side that a chain shares with its thread's last one is not looked up at all, and a recent caller
 * is found in a table small enough for the CPU's cache. Every other address costs one guess at its
 * map and one probe of a table keyed by file, which so serves all processes and outlives changes of
 * their maps.
 */
#pragma once

#include "input/perf/code/jit_code.h"
#include "input/perf/code/namer.h"
#include "input/perf/stacks/call_chain.h"
#include "input/perf/threads.h"

struct stack_cache;

/* All are borrowed. */
struct stack_cache *stack_cache_create(struct namer *namer, struct jit_code *jit,
				       struct address_space *kernel_space);
void stack_cache_destroy(struct stack_cache *cache);

/* Sets the sample's frames and depth, which last until the next call. */
void stack_cache_name(struct stack_cache *cache, const struct call_chain *chain,
		      const struct thread *thread, struct address_space *user_space,
		      struct sample *sample);
/* The fast path when callers are not wanted. False when the whole stack must be named after all. */
bool stack_cache_name_leaf(struct stack_cache *cache, const struct call_chain *chain,
			   const struct thread *thread, struct address_space *user_space,
			   struct sample *sample);
