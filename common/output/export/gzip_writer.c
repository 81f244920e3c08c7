#include "output/export/gzip_writer.h"

#include <zlib.h>

#include "base/memory.h"

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_MEMORY_LEVEL = 8 };

struct gzip_writer gzip_writer_open(struct output *output)
{
	struct gzip_writer file = { .output = output, .zlib = NEW(z_stream) };
	if (deflateInit2(file.zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		fail("out of memory");
	/* Left to itself, zlib would write each platform's own code. 3 is Unix. */
	static gz_header header = { .os = 3 };
	deflateSetHeader(file.zlib, &header);
	return file;
}

static void compress_message(struct gzip_writer *file, int flush)
{
	struct buffer *out = &file->output->buffer;
	file->zlib->next_in = (Bytef *)file->message.bytes;
	file->zlib->avail_in = (uInt)file->message.size;
	do {
		file->zlib->next_out = (Bytef *)buffer_reserve(out, OUTPUT_FLUSH_SIZE);
		file->zlib->avail_out = OUTPUT_FLUSH_SIZE;
		deflate(file->zlib, flush);
		out->size += OUTPUT_FLUSH_SIZE - file->zlib->avail_out;
		output_written(file->output);
	} while (!file->zlib->avail_out);
	file->message.size = 0;
}

void gzip_writer_written(struct gzip_writer *file)
{
	if (file->message.size >= OUTPUT_FLUSH_SIZE)
		compress_message(file, Z_NO_FLUSH);
}

void gzip_writer_close(struct gzip_writer *file)
{
	compress_message(file, Z_FINISH);
	deflateEnd(file->zlib);
	free(file->zlib);
	buffer_release(&file->message);
}
