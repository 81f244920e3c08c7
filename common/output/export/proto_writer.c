#include "output/export/proto_writer.h"

#include <zlib.h>

#include "base/memory.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, VARINT_MAX_SIZE = 10 };
enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_MEMORY_LEVEL = 8 };

void proto_add_varint(struct buffer *message, uint64_t value)
{
	char *at = buffer_reserve(message, VARINT_MAX_SIZE);
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	message->size = (size_t)(at - message->bytes);
}

void proto_add_number(struct buffer *message, unsigned field, uint64_t value)
{
	if (!value)
		return;
	proto_add_varint(message, field << 3 | WIRE_VARINT);
	proto_add_varint(message, value);
}

void proto_add_bytes(struct buffer *message, unsigned field, struct text bytes)
{
	proto_add_varint(message, field << 3 | WIRE_BYTES);
	proto_add_varint(message, bytes.size);
	buffer_add(message, bytes);
}

void proto_move(struct buffer *message, unsigned field, struct buffer *inner)
{
	proto_add_bytes(message, field, buffer_text(inner));
	inner->size = 0;
}

struct proto_file proto_file_open(struct output *output)
{
	struct proto_file file = { .output = output, .zlib = NEW(z_stream) };
	if (deflateInit2(file.zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		fail("out of memory");
	/* Left to itself, zlib would write each platform's own code. 3 is Unix. */
	static gz_header header = { .os = 3 };
	deflateSetHeader(file.zlib, &header);
	return file;
}

static void compress_message(struct proto_file *file, int flush)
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

void proto_file_written(struct proto_file *file)
{
	if (file->message.size >= OUTPUT_FLUSH_SIZE)
		compress_message(file, Z_NO_FLUSH);
}

void proto_file_close(struct proto_file *file)
{
	compress_message(file, Z_FINISH);
	deflateEnd(file->zlib);
	free(file->zlib);
	buffer_release(&file->message);
}
