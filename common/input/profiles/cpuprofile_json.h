/* V8's .cpuprofile in memory: a call tree, and the node of each sample. */
#pragma once

#include "base/string_table.h"
#include "os/input.h"

#define NO_NODE UINT32_MAX

struct call_node {
	uint32_t name, url; /* in `texts` */
	uint32_t line;	    /* where its function begins, from 1; or 0 */
	uint32_t parent;    /* an index, or NO_NODE */
};

struct cpuprofile {
	struct string_table texts;
	ARRAY(struct call_node) nodes;
	ARRAY(uint32_t) samples; /* indexes of nodes */
	ARRAY(uint64_t) times;	 /* of each sample, in ns; V8 writes a few out of order */
	uint64_t start, end;	 /* ns */
};

bool cpuprofile_recognise(struct text start);
/* Fails unless the profile is whole, and every node that it refers to exists and has a root. */
struct cpuprofile cpuprofile_read(struct input *input);
void cpuprofile_release(struct cpuprofile *profile);
