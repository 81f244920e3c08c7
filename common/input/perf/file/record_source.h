/* Cuts a run of bytes into records. Compressed ones are unpacked and split ones joined. */
#pragma once

#include "base/memory.h"
#include "input/perf/file/abi.h"
#include "os/input.h"

#define UNTIL_END_OF_INPUT UINT64_MAX

/* Set the first three and zero the rest. */
struct record_source {
	struct input *input;
	uint64_t offset; /* in the file, of the input's next byte */
	uint64_t end;	 /* the offset at which records end, or UNTIL_END_OF_INPUT */

	/* Once there are no more records: why, if that was early. */
	const char *defect;
	uint64_t record_offset; /* of the last record read, or of the defect */

	struct ZSTD_DCtx_s *unpacker;
	struct text packed;
	bool unpacker_has_more;
	struct buffer unpacked, joined;
	size_t unpacked_at;
};

/* Reads the header that starts `bytes`, and returns the size of the whole record. */
static inline size_t record_take_header(struct text bytes, struct record *record)
{
	struct cursor header = cursor_over(bytes);
	record->type = cursor_u32(&header);
	record->misc = cursor_u16(&header);
	size_t size = cursor_u16(&header);
	return record->type >= RECORD_FIRST_OF_SIMPLEPERF ? (size_t)record->misc << 16 | size
							  : size;
}

/* Takes the record of `size` bytes that starts `bytes`. */
static inline void record_set_body(struct record *record, struct text bytes, size_t size)
{
	record->body = (struct text){ bytes.at + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE };
}

bool record_source_next_any(struct record_source *source, struct record *record);

/*
 * The record lasts until the next call. The body of tracing data is its payload, and that of an aux
 * trace is empty. A kernel's record that is at hand whole takes the fast path.
 */
static inline bool record_source_next(struct record_source *source, struct record *record)
{
	enum { LOOK_AHEAD = 1024, LOADED_SIZE = 512 };
	struct text bytes = input_buffered(source->input);
	if (source->unpacker || bytes.size < LOOK_AHEAD + LOADED_SIZE)
		return record_source_next_any(source, record);
	size_t size = record_take_header(bytes, record);
	if (record->type >= RECORD_FIRST_OF_PERF || size < RECORD_HEADER_SIZE ||
	    size > MIN(bytes.size, source->end - source->offset))
		return record_source_next_any(source, record);
	/* A mapped file comes straight from memory, and the CPU does not load ahead across pages.
	 */
	prefetch_bytes(bytes.at + LOOK_AHEAD, LOADED_SIZE);
	record_set_body(record, bytes, size);
	record->offset = source->record_offset = source->offset;
	source->offset += size;
	input_consume(source->input, size);
	return true;
}

void record_source_release(struct record_source *source);
