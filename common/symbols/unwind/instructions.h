/* Runs a function's call frame instructions, to get the rules at one of its addresses. */
#pragma once

#include "symbols/unwind/registers.h"
#include "symbols/unwind/tables.h"

enum formula_kind {
	FORMULA_NONE, /* the register keeps its value */
	FORMULA_UNDEFINED,
	FORMULA_SLOT, /* gives the address at which the register is saved */
	FORMULA_VALUE,
};

enum { BASE_FRAME_ADDRESS = REGISTER_COUNT };

/* A register or the CFA, plus an offset; or else a DWARF expression. It has no padding. */
struct formula {
	uint64_t offset;
	const char *expression; /* or NULL */
	uint32_t expression_size;
	uint8_t base; /* a register, or BASE_FRAME_ADDRESS */
	uint8_t kind;
	uint16_t number; /* of the register that it is for */
};

struct frame_state {
	struct formula frame_address, registers[RESTORED_REGISTER_COUNT];
};

/* False when the instructions are damaged or unknown. */
bool run_instructions(const struct function_entry *function, uint64_t address,
		      struct frame_state *state);

/*
 * Whether the frame appears in one step and never goes away. Such tables, as from clang before 15,
 * are wrong within prologues and epilogues.
 */
bool describes_only_body(const struct function_entry *function);
