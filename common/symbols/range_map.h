/* Address ranges that may overlap. Where they do, the one added last wins. Empty when zeroed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct range {
	uint64_t start, end; /* `end` is excluded */
	uint32_t value, order;
	uint32_t enclosing; /* 1 + the index of an earlier range that may reach past `start` */
};

struct range_map {
	ARRAY(struct range) ranges;
	bool linked;
};

void range_map_add(struct range_map *map, uint64_t start, uint64_t end, uint32_t value);
/* NULL when no range holds the address. */
const struct range *range_map_find(struct range_map *map, uint64_t address);
void range_map_release(struct range_map *map);
