/* Runs llvm-objdump or GNU objdump, and reads what either prints. */
#pragma once

#include "base/arena.h"
#include "os/child.h"
#include "output/listing/code.h"

/* Set `program`, or leave it NULL for llvm-objdump or else objdump; zero the rest. */
struct objdump {
	const char *program;
	bool is_probed, is_gnu;
	uint64_t llvm_version; /* the major one; 0 when unknown */
};

struct objdump_request {
	const char *path;
	unsigned machine; /* EM_... */
	bool thumb, skips_zeros;
	uint64_t begin, end;
};

/* Fails when there is no such program. */
struct child objdump_start(struct objdump *objdump, struct objdump_request request);
/*
 * Waits for the child and releases it. Appends the instructions, with their texts in `arena`, or
 * else says in `problem` why the program refused. Fails when it was killed.
 */
void objdump_finish(const struct objdump *objdump, struct child *child,
		    struct objdump_request request, instruction_list *code, struct arena *arena,
		    struct buffer *problem);

void objdump_parse(struct input *input, struct objdump_request request, instruction_list *code,
		   struct arena *arena);
