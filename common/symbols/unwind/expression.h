/* The DWARF expressions of call frame information: PLT entries, signal frames, realigned stacks. */
#pragma once

#include "symbols/unwind/registers.h"

struct operation {
	uint8_t code; /* DW_OP_*; all forms of DW_OP_bregN are DW_OP_bregx */
	uint64_t operands[2];
};

struct expression_scope {
	const struct registers *registers;
	const struct saved_stack *stack;
	uint64_t frame_address; /* the CFA */
};

/* Returns UNWIND_COMPLETE with the value, or else why there is none. */
enum unwind_stop expression_evaluate(const struct operation *operations, size_t count,
				     const struct expression_scope *scope, uint64_t *value);
