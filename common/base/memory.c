#include "base/memory.h"

#include <stdint.h>
#include <string.h>

#include "base/diagnostics.h"

static void *checked(void *memory)
{
	if (!memory)
		fail("out of memory");
	return memory;
}

void *allocate(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *reallocate(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(MAX(needed, 8), *capacity * 2);
	return reallocate(items, *capacity, item_size);
}

void *array_extend(void *items, size_t *count, size_t *capacity, size_t needed, size_t item_size)
{
	if (needed > *capacity || !items)
		items = array_grow(items, capacity, needed, item_size);
	memset((char *)items + *count * item_size, 0, (needed - *count) * item_size);
	*count = needed;
	return items;
}
