/* The registers that place a wave, in each of the three layouts of `umr -wa`. */
#pragma once

#include <stdint.h>

#include "base/text.h"

enum wave_register { REG_STATUS, REG_PC_HI, REG_PC_LO, REG_HW_ID, REG_HW_ID2, REG_COUNT };

struct wave_registers {
	uint32_t values[REG_COUNT];
	bool known[REG_COUNT];
};

/* The columns of the old table. */
struct wave_table {
	size_t columns;	      /* 0 before a header */
	size_t at[REG_COUNT]; /* counted from 1; 0 when absent */
};

bool parse_table_header(struct text line, struct wave_table *table);
/* Whether the line starts as a row does, with the numbers of a slot. */
bool looks_like_table_row(struct text line);
/* A damaged row gives no registers. */
struct wave_registers parse_table_row(struct text line, const struct wave_table *table);

/* Takes what it can from a line of a block: "NAME: HEX | ..." or "NAME[HEX]:". */
void note_block_line(struct text line, struct wave_registers *registers);

bool registers_are_complete(const struct wave_registers *registers);
/* False for the garbage that is read from a running or vacant slot. */
bool registers_locate(const struct wave_registers *registers, uint32_t *vmid, uint64_t *pc);
