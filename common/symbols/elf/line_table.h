/*
 * A unit's DWARF line program, run into rows. libdw's own table mixes the sequences of a unit, so
 * code that the linker discarded or placed next to other code would lend it wrong lines.
 */
#pragma once

#include "base/text.h"
#include "symbols/range_map.h"

struct line_row {
	uint64_t address;
	uint32_t file, line;
};

struct line_sequence {
	size_t first_row, end_row;
};

/* Empty when zeroed. */
struct line_table {
	ARRAY(struct line_row) rows;
	ARRAY(struct line_sequence) sequences;
	struct range_map sequence_at;
};

/* `bytes` is .debug_line from the unit's offset on. A damaged program gives its whole sequences. */
void line_table_read(struct line_table *table, struct text bytes);
/* NULL when no sequence holds the address. */
const struct line_row *line_table_find(struct line_table *table, uint64_t address);
void line_table_release(struct line_table *table);
