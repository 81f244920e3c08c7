#include "hold/spool.h"

#include <errno.h>

#include "base/memory.h"
#include "os/file.h"
#include "os/output.h"

enum { TAIL_BYTES = 8 << 20, BLOCK_BYTES = 8 << 10, BLOCKS = 1024, NEXT_BYTES = 128 << 10 };

/* A cached part of the file. After BLOCKS of them comes one for spool_next(). */
struct spool_block {
	uint64_t offset;
	struct buffer bytes;
};

void spool_flush(struct spool *spool)
{
	if (!spool->tail.size)
		return;
	if (!spool->spilled) {
		spool->fd = temporary_open();
		spool->blocks = allocate(BLOCKS + 1, sizeof(*spool->blocks));
	}
	struct output *output = output_to_temporary(spool->fd);
	output_add(output, buffer_text(&spool->tail));
	output_close(output);
	spool->spilled += spool->tail.size;
	spool->tail.size = 0;
}

void spool_written(struct spool *spool)
{
	if (spool->tail.size >= TAIL_BYTES)
		spool_flush(spool);
}

void spool_add(struct spool *spool, const void *bytes, size_t size)
{
	buffer_add(&spool->tail, (struct text){ bytes, size });
	spool_written(spool);
}

void spool_copy(const struct spool *spool, uint64_t offset, void *into, size_t size)
{
	size_t filed = offset < spool->spilled ? (size_t)MIN(size, spool->spilled - offset) : 0;
	if (filed && file_read_at(spool->fd, into, filed, offset) != (int64_t)filed)
		fail("cannot read %s: %s", temporary_description(), strerror(errno));
	if (filed < size)
		memcpy((char *)into + filed, spool->tail.bytes + (offset + filed - spool->spilled),
		       size - filed);
}

/* A block that lacks the bytes is loaded from the multiple of `block_size` before them. */
static struct text read_through(struct spool *spool, size_t index, size_t block_size,
				uint64_t offset, size_t size)
{
	if (offset >= spool->spilled)
		return (struct text){ spool->tail.bytes + (offset - spool->spilled), size };
	struct spool_block *block = &spool->blocks[index];
	if (offset < block->offset || offset + size > block->offset + block->bytes.size) {
		size_t skipped = offset % block_size;
		block->offset = offset - skipped;
		size_t wanted = (size_t)MIN(MAX(skipped + size, block_size),
					    spool->spilled - block->offset);
		block->bytes.size = 0;
		spool_copy(spool, block->offset, buffer_reserve(&block->bytes, wanted), wanted);
		block->bytes.size = wanted;
	}
	return (struct text){ block->bytes.bytes + (offset - block->offset), size };
}

struct text spool_at(struct spool *spool, uint64_t offset, size_t size)
{
	return read_through(spool, offset / BLOCK_BYTES % BLOCKS, BLOCK_BYTES, offset, size);
}

bool spool_next(struct spool *spool, void *into, size_t size)
{
	if (spool->position == spool_size(spool))
		return false;
	memcpy(into, read_through(spool, BLOCKS, NEXT_BYTES, spool->position, size).at, size);
	spool->position += size;
	return true;
}

void spool_release(struct spool *spool)
{
	if (spool->spilled)
		file_close(spool->fd);
	for (size_t i = 0; spool->blocks && i <= BLOCKS; i++)
		buffer_release(&spool->blocks[i].bytes);
	free(spool->blocks);
	buffer_release(&spool->tail);
	*spool = (struct spool){ 0 };
}
