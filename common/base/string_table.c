#include "base/string_table.h"

#include "base/hash.h"

static struct hash_slot *find_slot(struct string_table *table, struct text text, uint32_t hash)
{
	struct hash_slot *slot = hash_index_first(&table->index, hash);
	while (slot->id_plus_one &&
	       !(slot->hash == hash &&
		 text_equal(table->strings.items[slot->id_plus_one - 1], text)))
		slot = hash_index_next(&table->index, slot);
	return slot;
}

uint32_t string_table_append(struct string_table *table, struct text text)
{
	ARRAY_PUSH(table->strings, arena_copy(&table->arena, text));
	table->bytes += text.size;
	return (uint32_t)table->strings.count - 1;
}

uint32_t string_table_intern(struct string_table *table, struct text text)
{
	uint32_t hash = (uint32_t)hash_bytes(text.at, text.size);
	struct hash_slot *slot = find_slot(table, text, hash);
	if (slot->id_plus_one)
		return slot->id_plus_one - 1;
	uint32_t id = string_table_append(table, text);
	hash_index_fill(&table->index, slot, hash, id);
	return id;
}

bool string_table_find(struct string_table *table, struct text text, uint32_t *id)
{
	struct hash_slot *slot = find_slot(table, text, (uint32_t)hash_bytes(text.at, text.size));
	if (slot->id_plus_one)
		*id = slot->id_plus_one - 1;
	return slot->id_plus_one != 0;
}

void string_table_release(struct string_table *table)
{
	free(table->strings.items);
	hash_index_release(&table->index);
	arena_release(&table->arena);
	*table = (struct string_table){ 0 };
}
