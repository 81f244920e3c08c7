/* Bytes that are appended, and read back in order or by offset. Past 8 MB they wait in TMPDIR. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* Empty when zeroed. */
struct spool {
	uint64_t spilled;   /* bytes in the file */
	struct buffer tail; /* those after them; append to it freely, then call spool_written() */
	uint64_t position;  /* of spool_next() */
	int fd;
	struct spool_block *blocks;
};

static inline uint64_t spool_size(const struct spool *spool)
{
	return spool->spilled + spool->tail.size;
}

void spool_add(struct spool *spool, const void *bytes, size_t size);
void spool_written(struct spool *spool);
/* Moves all that is in memory to TMPDIR. */
void spool_flush(struct spool *spool);

/* For small reads, which are cached. They lie within one addition, and last until the next call. */
struct text spool_at(struct spool *spool, uint64_t offset, size_t size);
/* For large ones, which may span additions. */
void spool_copy(const struct spool *spool, uint64_t offset, void *into, size_t size);

/* Copies the next addition, which has this size. False at the end. */
bool spool_next(struct spool *spool, void *into, size_t size);

static inline void spool_rewind(struct spool *spool)
{
	spool->position = 0;
}

/* Leaves it empty. */
void spool_release(struct spool *spool);
