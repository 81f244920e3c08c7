/*
 * An open-addressing index from hashes to ids, for tables that keep their keys elsewhere.
 * Empty when zeroed. To look a key up:
 *
 *	for (slot = hash_index_first(index, hash); slot->id_plus_one; slot = hash_index_next(...))
 *		if (slot->hash == hash && the key of that id is equal) found;
 *	hash_index_fill(index, slot, hash, new id);
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct hash_slot {
	uint32_t hash, id_plus_one;
};

struct hash_index {
	struct hash_slot *slots;
	size_t mask, used;
};

void hash_index_grow(struct hash_index *index);
void hash_index_release(struct hash_index *index);

static inline struct hash_slot *hash_index_first(struct hash_index *index, uint32_t hash)
{
	if (!index->slots)
		hash_index_grow(index);
	return &index->slots[hash & index->mask];
}

static inline struct hash_slot *hash_index_next(struct hash_index *index, struct hash_slot *slot)
{
	return &index->slots[((size_t)(slot - index->slots) + 1) & index->mask];
}

static inline void hash_index_fill(struct hash_index *index, struct hash_slot *slot, uint32_t hash,
				   uint32_t id)
{
	*slot = (struct hash_slot){ hash, id + 1 };
	if (++index->used * 3 > index->mask * 2)
		hash_index_grow(index);
}
