/* Where the members of a zip archive lie. A loader maps an uncompressed library straight from it.
 */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/memory.h"

struct stored_member {
	struct text name;
	uint64_t offset, size; /* of its bytes */
};

/* Empty when zeroed. */
struct zip_layout {
	ARRAY(struct stored_member) members;
	struct arena arena;
};

/* Leaves it empty unless the file is a zip archive. */
void zip_layout_read(struct zip_layout *layout, const char *path);
void zip_layout_release(struct zip_layout *layout);

/* The uncompressed member that holds this byte of the archive, or NULL. */
const struct stored_member *zip_layout_find(const struct zip_layout *layout, uint64_t offset);
