/*
 * Sorts runs of bytes by time, then by rank, and then in the order of their adding. What does not
 * fit in memory waits in TMPDIR.
 */
#pragma once

#include <stdint.h>

#include "base/text.h"

/* With everything else that a program holds, this keeps it under 256 MB. */
enum { SORTER_BYTES = 128 << 20 };

struct sorter_item {
	uint64_t time, rank;
	struct text bytes;
};

/* `memory` is in bytes, and at most 2 GiB. */
struct sorter *sorter_create(size_t memory);
void sorter_destroy(struct sorter *sorter);

/* Copies the item. Nothing may be added after the first sorter_next(). */
void sorter_add(struct sorter *sorter, struct sorter_item item);

/* Whether it has been given more than fits in its memory. */
bool sorter_has_spilled(const struct sorter *sorter);

/* False at the end. The bytes last until the next call. */
bool sorter_next(struct sorter *sorter, struct sorter_item *item);
