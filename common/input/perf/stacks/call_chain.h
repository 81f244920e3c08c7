/* A sample's addresses, split by the address space that they belong to. */
#pragma once

#include "input/perf/file/sample_fields.h"

/* Where execution was, then the return addresses above it. */
struct chain_part {
	bool is_present;
	uint64_t ip;
	struct words callers;
};

struct call_chain {
	struct chain_part kernel, user;
	bool kernel_is_foreign; /* a guest or hypervisor, which no map describes */
	bool user_is_stepped;	/* its callers already point into their call instructions */
	bool user_is_deferred;	/* it follows in a record of its own, with this cookie */
	uint64_t cookie;
};

void call_chain_of_any(const struct sample_fields *fields, bool is_simpleperf,
		       struct call_chain *chain);

/*
 * The parts point into the record. The user's callers may hold stray context markers. A sample in
 * user mode whose chain starts with its marker and its ip takes the fast path.
 */
static inline void call_chain_of(const struct sample_fields *fields, bool is_simpleperf,
				 struct call_chain *chain)
{
	struct words words = fields->chain;
	if (fields->cpu_mode != PERF_RECORD_MISC_USER || !fields->has_ip ||
	    fields->ip >= PERF_CONTEXT_MAX || words.count < 2 ||
	    word_at(words, 0) != PERF_CONTEXT_USER || word_at(words, 1) != fields->ip) {
		call_chain_of_any(fields, is_simpleperf, chain);
		return;
	}
	chain->kernel = (struct chain_part){ 0 };
	chain->user = (struct chain_part){ true, fields->ip, words_between(words, 2, words.count) };
	chain->kernel_is_foreign = chain->user_is_deferred = false;
	chain->user_is_stepped = is_simpleperf;
	chain->cookie = 0;
}

/* The first address is the ip; markers before it are skipped. */
struct chain_part chain_part_of(struct words addresses);
