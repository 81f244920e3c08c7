#include "base/arena.h"

#include "base/memory.h"

enum { BLOCK_SIZE = 64 << 10 };

struct arena_block {
	struct arena_block *older;
	_Alignas(8) char bytes[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (size > arena->free_size || !arena->newest) {
		arena->free_size = MAX(size, BLOCK_SIZE);
		struct arena_block *block = reallocate(NULL, 1, sizeof(*block) + arena->free_size);
		block->older = arena->newest;
		arena->newest = block;
		arena->free_at = block->bytes;
	}
	void *memory = arena->free_at;
	arena->free_at += size;
	arena->free_size -= size;
	return memory;
}

struct text arena_copy(struct arena *arena, struct text text)
{
	char *copy = arena_allocate(arena, text.size + 1);
	if (text.size)
		memcpy(copy, text.at, text.size);
	copy[text.size] = '\0';
	return (struct text){ copy, text.size };
}

void arena_release(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *older = arena->newest->older;
		free(arena->newest);
		arena->newest = older;
	}
	*arena = (struct arena){ 0 };
}
