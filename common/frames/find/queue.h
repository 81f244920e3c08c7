/* An ARRAY that is also taken from at the front. Empty when zeroed; release with free(items). */
#pragma once

#include <string.h>

#include "base/memory.h"

/* Its items are those from `first` to `count`. Add to it with ARRAY_PUSH. */
#define QUEUE(type)                            \
	struct {                               \
		type *items;                   \
		size_t first, count, capacity; \
	}

#define QUEUE_SIZE(queue) ((queue).count - (queue).first)
/* NULL when it is empty. */
#define QUEUE_FRONT(queue) (QUEUE_SIZE(queue) ? &(queue).items[(queue).first] : NULL)
#define QUEUE_BACK(queue) (QUEUE_SIZE(queue) ? &(queue).items[(queue).count - 1] : NULL)
/* Drops the front, and may move the rest. */
#define QUEUE_POP(queue) \
	queue_pop((queue).items, &(queue).first, &(queue).count, ARRAY_ITEM_SIZE(queue))

static inline void queue_pop(void *items, size_t *first, size_t *count, size_t size)
{
	*first += 1;
	if (*first < *count - *first)
		return;
	*count -= *first;
	memmove(items, (char *)items + *first * size, *count * size);
	*first = 0;
}
