/* A stable sort by 64-bit keys: the fast path for long tables, many times as fast as qsort. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct keyed_index {
	uint64_t key;
	uint32_t index;
} __attribute__((packed));

/* By rising key. `spare` has room for as many items. */
void radix_sort(struct keyed_index *items, struct keyed_index *spare, size_t count);
