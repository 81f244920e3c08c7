/*
 * Corrects aarch64's unwind tables from the code, where compilers, linkers and glibc leave them
 * wrong or missing. `offset` is that of an instruction in `code`, the whole file.
 */
#pragma once

#include "symbols/unwind/instructions.h"

/* `state` is what the tables say at `address`, which is that instruction's. */
void aarch64_correct_state(struct frame_state *state, const struct function_entry *function,
			   uint64_t address, struct text code, uint64_t offset);

/* How many bytes a PLT stub has pushed. The one that enters the lazy binder pushes 16. */
uint64_t aarch64_stub_depth(struct text code, uint64_t offset);
