/* Which file lies at which addresses, in one process or in the kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/limits.h"
#include "base/memory.h"

struct map {
	uint64_t start;
	/* These three are 0 until the first frame in the map is named. */
	uint64_t usable_size;
	uint64_t bias;	     /* ip - bias is a frame's address */
	uint32_t frame_file; /* `file`, or the perf-PID.map that names anonymous code */

	uint32_t file;
	uint64_t end, offset;
	int32_t inherited_from; /* the process that mapped it, if this one is its fork; else 0 */
};

/* What the address spaces of one recording share. Zero it. */
struct map_totals {
	uint64_t last_stamp;
	size_t map_count;
};

struct address_space {
	ARRAY(struct map) maps; /* by address, without overlaps */
	uint64_t stamp;		/* changes with the maps, and no other space ever has the same */
	size_t users;
	struct map_totals *totals;
};

/* Each of these adds one user. */
struct address_space *address_space_create(struct map_totals *totals);
struct address_space *address_space_copy(const struct address_space *space, int32_t its_pid);
struct address_space *address_space_share(struct address_space *space);
/* Frees the space with its last user. NULL is ignored. */
void address_space_leave(struct address_space *space);

/* The new map cuts out whatever it overlaps. Fails the program past a limit. */
void address_space_map(struct address_space *space, uint64_t start, uint64_t size, uint64_t offset,
		       uint32_t file);
/* NULL when nothing is mapped there. The pointer lasts until the maps change. */
struct map *address_space_find(const struct address_space *space, uint64_t address);
