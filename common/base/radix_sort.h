/* A stable sort by 64-bit keys: the fast path for long tables, many times as fast as qsort. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

struct keyed_index {
	uint64_t key;
	uint32_t index;
} __attribute__((packed));

/* By rising key. `spare` has room for as many items. */
void radix_sort(struct keyed_index *items, struct keyed_index *spare, size_t count);

/* Frees `items`, and returns an array of exactly `count` that has them in the order of `sorted`. */
static inline void *rearrange(void *items, size_t item_size, const struct keyed_index *sorted,
			      size_t count)
{
	char *arranged = reallocate(NULL, count, item_size);
	for (size_t i = 0; i < count; i++)
		memcpy(arranged + i * item_size, (char *)items + sorted[i].index * item_size,
		       item_size);
	free(items);
	return arranged;
}
