#include "input/perf/file/record_source.h"

#include <zstd.h>

#include "base/limits.h"
#include "base/memory.h"

enum { UNPACK_STEP = 128 << 10 };

static bool stop(struct record_source *source, const char *defect)
{
	source->defect = defect;
	return false;
}

static inline bool check_size(struct record_source *source, size_t size)
{
	if (size < RECORD_HEADER_SIZE)
		return stop(source, "a record is smaller than its own header");
	return size <= LIMIT_RECORD_BYTES || stop(source, "a record is past the limit of 64 MiB");
}

static bool take_payload(struct record_source *source, struct record *record)
{
	struct cursor body = cursor_over(record->body);
	bool is_wanted = record->type == RECORD_TRACING_DATA;
	uint64_t size = is_wanted ? cursor_u32(&body) : cursor_u64(&body);
	if (is_wanted && body.size > sizeof(uint64_t)) { /* old simpleperf has the payload inside */
		record->body = cursor_rest(&body);
		return true;
	}
	record->body = TEXT("");
	if (is_wanted && size <= LIMIT_RECORD_BYTES)
		record->body = (struct text){ input_peek(source->input, size).at, size };
	if (size > source->end - source->offset || !input_skip(source->input, size))
		return stop(source, "the data ends inside a record");
	source->offset += size;
	return true;
}

static inline bool next_in_file(struct record_source *source, struct record *record)
{
	source->record_offset = source->offset;
	if (source->offset >= source->end)
		return false;
	struct text bytes = input_peek(source->input, RECORD_HEADER_SIZE);
	if (!bytes.size)
		return source->end == UNTIL_END_OF_INPUT ? false
							 : stop(source, "the data ends early");
	if (bytes.size < RECORD_HEADER_SIZE)
		return stop(source, "the data ends inside a record");
	size_t size = record_take_header(bytes, record);
	if (!check_size(source, size))
		return false;
	bytes = input_peek(source->input, size);
	if (bytes.size < size || size > source->end - source->offset)
		return stop(source, "the data ends inside a record");
	record_set_body(record, bytes, size);
	input_consume(source->input, size);
	source->offset += size;
	if (record->type == RECORD_TRACING_DATA || record->type == RECORD_AUX_TRACE)
		return take_payload(source, record);
	return true;
}

static bool unpack_more(struct record_source *source)
{
	struct buffer *unpacked = &source->unpacked;
	if (source->unpacked_at) {
		unpacked->size -= source->unpacked_at;
		memmove(unpacked->bytes, unpacked->bytes + source->unpacked_at, unpacked->size);
		source->unpacked_at = 0;
	}
	ZSTD_inBuffer in = { source->packed.at, source->packed.size, 0 };
	ZSTD_outBuffer out = { buffer_reserve(unpacked, UNPACK_STEP), UNPACK_STEP, 0 };
	if (ZSTD_isError(ZSTD_decompressStream(source->unpacker, &out, &in)))
		return stop(source, "a compressed record is corrupt, or is not zstd");
	unpacked->size += out.pos;
	source->packed = text_after(source->packed, in.pos);
	source->unpacker_has_more = source->packed.size || out.pos == out.size;
	return true;
}

/* False when the compressed records so far hold no further whole record. */
static bool next_unpacked(struct record_source *source, struct record *record)
{
	do {
		struct text bytes = text_after(buffer_text(&source->unpacked), source->unpacked_at);
		if (bytes.size < RECORD_HEADER_SIZE)
			continue;
		size_t size = record_take_header(bytes, record);
		if (!check_size(source, size))
			return false;
		if (size <= bytes.size) {
			record_set_body(record, bytes, size);
			source->unpacked_at += size;
			return true;
		}
	} while (source->unpacker_has_more && unpack_more(source));
	return false;
}

/* All compressed records continue one zstd stream, whose frame perf never finishes. */
static bool start_unpacking(struct record_source *source, const struct record *record)
{
	if (!source->unpacker) {
		source->unpacker = ZSTD_createDCtx();
		if (!source->unpacker)
			fail("out of memory");
		ZSTD_DCtx_setParameter(source->unpacker, ZSTD_d_windowLogMax,
				       LIMIT_ZSTD_WINDOW_LOG);
	}
	struct cursor body = cursor_over(record->body);
	source->packed = record->type == RECORD_COMPRESSED2 ? cursor_bytes(&body, cursor_u64(&body))
							    : record->body;
	source->unpacker_has_more = source->packed.size;
	return !body.bad || stop(source, "a compressed record is shorter than it says");
}

static inline bool is_compressed(const struct record *record)
{
	return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

static inline bool next_plain(struct record_source *source, struct record *record)
{
	for (;;) {
		if (source->unpacker && next_unpacked(source, record))
			return !is_compressed(record) ||
			       stop(source, "a compressed record lies inside another");
		if (source->defect)
			return false;
		if (!next_in_file(source, record)) {
			if (!source->defect && source->unpacked_at < source->unpacked.size)
				stop(source, "the compressed data ends inside a record");
			return false;
		}
		if (!is_compressed(record))
			return true;
		if (!start_unpacking(source, record))
			return false;
	}
}

static bool join_split(struct record_source *source, struct record *record)
{
	source->joined.size = 0;
	while (record->type == RECORD_SPLIT) {
		if (!check_size(source,
				source->joined.size + record->body.size + RECORD_HEADER_SIZE))
			return false;
		buffer_add(&source->joined, record->body);
		if (!next_plain(source, record))
			return stop(source, "the data ends inside a split record");
	}
	if (record->type != RECORD_SPLIT_END || source->joined.size < RECORD_HEADER_SIZE)
		return stop(source, "a split record is incomplete");
	/* Its own size field may have overflowed. */
	record_take_header(buffer_text(&source->joined), record);
	record_set_body(record, buffer_text(&source->joined), source->joined.size);
	/* The size of the kernel's records is what bounds the depth of a stack. */
	return record->type >= RECORD_FIRST_OF_PERF || source->joined.size <= UINT16_MAX ||
	       stop(source, "a split record is larger than any that the kernel writes");
}

bool record_source_next_any(struct record_source *source, struct record *record)
{
	if (!next_plain(source, record) ||
	    (record->type == RECORD_SPLIT && !join_split(source, record)))
		return false;
	record->offset = source->record_offset;
	return true;
}

void record_source_release(struct record_source *source)
{
	ZSTD_freeDCtx(source->unpacker);
	buffer_release(&source->unpacked);
	buffer_release(&source->joined);
}
