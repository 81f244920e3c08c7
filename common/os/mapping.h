/*
 * A large file in memory without a copy. Should the file shrink or its disk fail, the program
 * fails with a message.
 */
#pragma once

#include <stdint.h>

#include "base/text.h"

struct mapping {
	struct text bytes; /* empty when the file is better read, or cannot be mapped */
	uint64_t dropped;
};

struct mapping mapping_open(int fd, uint64_t size, const char *name);
void mapping_close(struct mapping *mapping);

/*
 * Keeps the resident size flat. The bytes stay readable, at the cost of a page fault. The offset
 * may go back, for another section of the file.
 */
void mapping_drop_before(struct mapping *mapping, uint64_t offset);

static inline bool mapping_holds(const struct mapping *mapping, const char *at)
{
	return (uintptr_t)at - (uintptr_t)mapping->bytes.at < mapping->bytes.size;
}

/*
 * Reading a mapped file that has shrunk, or whose disk has failed, raises SIGBUS. Once anything is
 * guarded, that ends the program as fail() would, with a message that names the file. `name` is
 * copied.
 */
void mapping_guard(struct text bytes, const char *name);
void mapping_unguard(struct text bytes);
