/* The compact encoding of samples; see samplepipe-stream(5). */
#pragma once

#include <endian.h>

#include "base/input.h"
#include "stream/lane.h"
#include "stream/memo.h"

#define COMPACT_PREFIX "samplepipe compact "
#define COMPACT_VERSION_LINE COMPACT_PREFIX "1"
#define COMPACT_RESET_LINE "!reset"

enum compact_sigil {
	SIGIL_NAME = '"',
	SIGIL_FIELD = '+',
	SIGIL_FRAME = '@',
	SIGIL_CONTEXT = '%',
	SIGIL_SAMPLE = '=',
	SIGIL_COMMAND = '!',
};

enum { COMPACT_OFF_CPU = 1, COMPACT_PREEMPTED = 2 };

/* In a stack, a frame's number is four digits of base 64, '0' to 'o', the lowest first. */
enum { FRAME_CODE_SIZE = 4 };

static inline uint32_t frame_code_of(uint32_t number)
{
	uint32_t digits = (number & 0x3f) | (number & 0xfc0) << 2 | (number & 0x3f000) << 4 |
			  (number & 0xfc0000) << 6;
	return htole32(digits + 0x30303030);
}

/* A bad digit gives a number past every limit. */
static inline uint32_t frame_code_number(const char *code)
{
	uint32_t digits;
	memcpy(&digits, code, sizeof(digits));
	digits = le32toh(digits) - 0x30303030;
	if (digits & 0xc0c0c0c0)
		return UINT32_MAX;
	return (digits & 0x3f) | (digits >> 2 & 0xfc0) | (digits >> 4 & 0x3f000) |
	       (digits >> 6 & 0xfc0000);
}

/* The numbers given to one kind of definition, by dictionary id. */
struct numbering {
	struct memo memo;
	uint32_t count;
};

/* Both are empty when zeroed, and need a restart at each segment. */
struct compact_writer {
	uint64_t epoch;
	struct numbering names, fields, frames, contexts;
	size_t name_bytes;
	struct tail lanes[LANE_COUNT];
};

typedef ARRAY(uint32_t) definition_list; /* dictionary ids, by number */

struct compact_reader {
	definition_list names, fields, frames, contexts;
	size_t name_bytes;
	struct tail lanes[LANE_COUNT];
};

void compact_writer_restart(struct compact_writer *writer, const struct dictionary *dictionary);
void compact_write_sample(struct compact_writer *writer, const struct dictionary *dictionary,
			  const struct sample *sample, struct buffer *out);
void compact_writer_release(struct compact_writer *writer);

void compact_reader_restart(struct compact_reader *reader);
/*
 * Reads definitions up to and including a sample. Returns false, having consumed no more, at a
 * line of any other kind or one without its LF. Only a reset line resets the dictionary.
 */
bool compact_read_sample(struct compact_reader *reader, struct dictionary *dictionary,
			 struct input *input, struct text input_name, struct sample *sample);
void compact_reader_release(struct compact_reader *reader);
