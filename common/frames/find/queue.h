/* An ARRAY that is also taken from at the front. Empty when zeroed; release with free(items). */
#pragma once

#include <assert.h>
#include <string.h>

#include "base/memory.h"

/* Its items are those from `first` to `count`. Add to it with ARRAY_PUSH. */
#define QUEUE(type)                            \
	struct {                               \
		type *items;                   \
		size_t first, count, capacity; \
	}

#define QUEUE_SIZE(queue) ((queue).count - (queue).first)
#define QUEUE_AT(queue, index) (assert((queue).items), &(queue).items[index])
/* NULL when it is empty. */
#define QUEUE_FRONT(queue) (QUEUE_SIZE(queue) ? QUEUE_AT(queue, (queue).first) : NULL)
#define QUEUE_BACK(queue) (QUEUE_SIZE(queue) ? QUEUE_AT(queue, (queue).count - 1) : NULL)
/* Drops the front, and may move the rest. */
#define QUEUE_POP(queue) \
	queue_pop((queue).items, &(queue).first, &(queue).count, ARRAY_ITEM_SIZE(queue))

/* These two are for a queue in the order of `key`, a member that is a time. */
/* The index of the first item whose key is at least `time`, or else `count`. */
#define QUEUE_FIND(queue, key, time)                                                    \
	queue_find((queue).items, (queue).first, (queue).count, ARRAY_ITEM_SIZE(queue), \
		   offsetof(__typeof__(*(queue).items), key), time)
/* Adds a variable after the items whose key is not later. It is quick near the back. */
#define QUEUE_INSERT(queue, key, item)                                                     \
	do {                                                                               \
		ARRAY_PUSH(queue, item);                                                   \
		size_t at = (queue).count - 1;                                             \
		for (; at > (queue).first && (queue).items[at - 1].key > (item).key; at--) \
			(queue).items[at] = (queue).items[at - 1];                         \
		(queue).items[at] = item;                                                  \
	} while (0)

static inline size_t queue_find(const void *items, size_t low, size_t high, size_t size,
				size_t key_offset, uint64_t time)
{
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		uint64_t key;
		memcpy(&key, (const char *)items + middle * size + key_offset, sizeof(key));
		if (key < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline void queue_pop(void *items, size_t *first, size_t *count, size_t size)
{
	*first += 1;
	if (*first < *count - *first)
		return;
	*count -= *first;
	memmove(items, (char *)items + *first * size, *count * size);
	*first = 0;
}
