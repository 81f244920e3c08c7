/* Finds the instructions of the functions to be listed, in few runs of the disassembler. */
#pragma once

#include "output/listing/hits.h"
#include "output/listing/objdump.h"

/*
 * Gives each event's first `top` functions their code, or a problem. The instructions' texts are
 * in `arena`.
 */
void disassemble_functions(struct hit_table *table, size_t top, struct objdump *objdump,
			   struct arena *arena);

/* Sets `problem` when the stream or this host lacks what it takes to show the function's code. */
void explain_missing_binary(struct hit_table *table, struct hot_function *function);
