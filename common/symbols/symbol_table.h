/* Names for ranges of addresses. Sorted at the first lookup, demangled only where it is hit. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/memory.h"

struct symbol {
	uint64_t address, size;
	const char *name;  /* as it was added */
	const char *shown; /* NULL until symbol_name() */
	uint32_t shown_size;
	uint8_t binding_rank; /* for ELF, to choose among aliases */
	bool thumb;
};

/* Empty when zeroed. Adding moves the symbols. At one address, the last that was added wins. */
struct symbol_table {
	ARRAY(struct symbol) symbols;
	bool sorted;
	struct arena names;
	struct buffer scratch;

	/* Made at the first lookup, and small enough for the CPU's cache. */
	uint64_t *starts;	 /* each symbol's address */
	ARRAY(uint32_t) buckets; /* the first symbol of each run of 2^shift addresses */
	unsigned shift;
};

/* Copies the name. A size of 0 covers nothing, unless symbol_table_close_gaps() follows. */
void symbol_table_add(struct symbol_table *table, uint64_t address, uint64_t size,
		      struct text name);
/* Borrows the name. */
void symbol_table_add_borrowed(struct symbol_table *table, struct symbol symbol);
/* Sorts by address, for callers that walk table->symbols. */
void symbol_table_sort(struct symbol_table *table);
/* Makes each symbol of size 0 run to the next one. */
void symbol_table_close_gaps(struct symbol_table *table);
/* Frees everything and leaves the table empty. */
void symbol_table_release(struct symbol_table *table);

/* The last symbol that starts at or before the address, if it covers it; else NULL. */
struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address);
/* Demangled and followed by a NUL. It lasts as long as the table. */
struct text symbol_name(struct symbol_table *table, struct symbol *symbol);

/*
 * The demangled name at an address, as if the tables were one in which `recorded` wins at equal
 * addresses. Either may be NULL. False when no symbol covers the address.
 */
bool symbol_tables_name(struct symbol_table *recorded, struct symbol_table *from_file,
			uint64_t address, struct text *name);
