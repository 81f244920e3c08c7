/* Interns runs of bytes: equal ones get one id, counted from 0. Empty when zeroed. */
#pragma once

#include "base/arena.h"
#include "base/hash_index.h"
#include "base/memory.h"

struct string_table {
	ARRAY(struct text) strings; /* by id; each ends in a NUL, is 8-aligned and never moves */
	size_t bytes;
	struct hash_index index;
	struct arena arena;
};

uint32_t string_table_intern(struct string_table *table, struct text text);
/* Gives the text a new id, which no lookup will find. */
uint32_t string_table_append(struct string_table *table, struct text text);
bool string_table_find(struct string_table *table, struct text text, uint32_t *id);
/* Frees everything and leaves the table empty. */
void string_table_release(struct string_table *table);

static inline struct text string_table_text(const struct string_table *table, uint32_t id)
{
	return table->strings.items[id];
}
