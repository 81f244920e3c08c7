#include "base/hash_index.h"

#include "base/diagnostics.h"
#include "base/memory.h"

void hash_index_grow(struct hash_index *index)
{
	struct hash_index old = *index;
	size_t count = old.slots ? 2 * (old.mask + 1) : 64;
	if (count > (size_t)1 << 31)
		fail("more than a billion distinct values in one table");
	index->slots = allocate(count, sizeof(*index->slots));
	index->mask = count - 1;
	for (size_t i = 0; old.slots && i <= old.mask; i++) {
		if (!old.slots[i].id_plus_one)
			continue;
		struct hash_slot *slot = &index->slots[old.slots[i].hash & index->mask];
		while (slot->id_plus_one)
			slot = hash_index_next(index, slot);
		*slot = old.slots[i];
	}
	free(old.slots);
}

void hash_index_release(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){ 0 };
}
