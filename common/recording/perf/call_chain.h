/* A sample's addresses, split by the address space that they belong to. */
#pragma once

#include "recording/perf/sample_fields.h"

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

/* The parts point into the record. The user's callers may hold stray context markers. */
void call_chain_of(const struct sample_fields *fields, bool is_simpleperf,
		   struct call_chain *chain);

/* The first address is the ip; markers before it are skipped. */
struct chain_part chain_part_of(struct words addresses);
