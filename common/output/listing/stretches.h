/* Decodes stretches of code in few runs of the disassembler, several at a time. */
#pragma once

#include "output/listing/hits.h"
#include "output/listing/objdump.h"

/* Code that is known to begin with an instruction. */
struct code_stretch {
	struct hot_function *function; /* its binary has code */
	uint64_t begin, end;
};

typedef ARRAY(struct code_stretch) stretch_list;

/*
 * Appends each stretch's instructions to its function's code, with their texts in `arena`, or gives
 * the function a problem. Empties the list.
 */
void decode_stretches(stretch_list *stretches, struct hit_table *table, struct objdump *objdump,
		      struct arena *arena);
