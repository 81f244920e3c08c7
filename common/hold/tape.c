#include "hold/tape.h"

#include "base/memory.h"
#include "os/file.h"

enum { CHUNK_RECORDS = 4096 };

struct tape tape_open(size_t record_size)
{
	int fd = temporary_open();
	return (struct tape){ fd, record_size, .output = output_to_temporary(fd) };
}

void tape_write(struct tape *tape, const void *record)
{
	output_add(tape->output, (struct text){ record, tape->record_size });
	tape->count++;
}

void tape_rewind(struct tape *tape)
{
	if (tape->output)
		output_close(tape->output);
	tape->output = NULL;
	tape->read = tape->used = tape->chunk.size = 0;
}

bool tape_read(struct tape *tape, void *record)
{
	if (tape->used == tape->chunk.size) {
		size_t count = (size_t)MIN(tape->count - tape->read, CHUNK_RECORDS);
		size_t size = count * tape->record_size;
		tape->used = tape->chunk.size = 0;
		if (!count)
			return false;
		if (file_read_at(tape->fd, buffer_reserve(&tape->chunk, size), size,
				 tape->read * tape->record_size) != (int64_t)size)
			fail("cannot read %s", temporary_description());
		tape->chunk.size = size;
		tape->read += count;
	}
	memcpy(record, tape->chunk.bytes + tape->used, tape->record_size);
	tape->used += tape->record_size;
	return true;
}

void tape_close(struct tape *tape)
{
	tape_rewind(tape);
	file_close(tape->fd);
	buffer_release(&tape->chunk);
}
