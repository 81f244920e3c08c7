/* Many small allocations that never move and are released together. Empty when zeroed. */
#pragma once

#include "base/text.h"

struct arena {
	struct arena_block *newest;
	char *free_at;
	size_t free_size;
};

/* Not zeroed; aligned to 8 bytes. */
void *arena_allocate(struct arena *arena, size_t size);
/* A copy followed by a NUL. */
struct text arena_copy(struct arena *arena, struct text text);
/* Frees everything and leaves the arena empty. */
void arena_release(struct arena *arena);
