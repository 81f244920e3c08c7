/* The bounds of functions in a stripped file, from the index that unwinders use. */
#pragma once

#include <stdint.h>

#include "base/text.h"

struct eh_frame_index;

/* Never NULL; a file that has no .eh_frame_hdr, or cannot be read, gives an empty index. */
struct eh_frame_index *eh_frame_index_open(const char *path);
void eh_frame_index_close(struct eh_frame_index *index);

/* False when no entry covers the ELF address. */
bool eh_frame_index_find(const struct eh_frame_index *index, uint64_t address, uint64_t *start,
			 uint64_t *size);
