/* Reads and writes the fields of protocol buffer messages. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/inline.h"
#include "base/memory.h"

struct protobuf_field {
	uint64_t number;
	uint64_t value;	   /* of an integer field, else 0 */
	struct text bytes; /* of a string or message field, else empty */
	bool is_bytes;	   /* which also tells a packed list of numbers from a single one */
};

/* The values of a repeated field. */
typedef ARRAY(uint64_t) number_list;

enum { VARINT_MAX_SIZE = 10 };
enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

/* Joins the low seven bits of each byte. */
static inline uint64_t join_septets(uint64_t word)
{
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x0fffffff) | word >> 32 << 28;
}

ALWAYS_INLINE uint64_t protobuf_varint(struct cursor *message)
{
	const unsigned char *bytes = (const unsigned char *)message->base;
	size_t at = message->at, end = at + cursor_left(message);
	if (at < end && bytes[at] < 0x80) {
		message->at++;
		return bytes[at];
	}
	uint64_t value = 0;
	if (end - at >= sizeof(value)) {
		uint64_t word;
		memcpy(&word, bytes + at, sizeof(word));
		word = le64toh(word);
		uint64_t lasts = ~word & 0x8080808080808080;
		if (lasts) {
			message->at += (size_t)__builtin_ctzll(lasts) / 8 + 1;
			return join_septets(word & (lasts ^ (lasts - 1)));
		}
	}
	for (unsigned shift = 0; at < end && shift < 64; shift += 7) {
		value |= (uint64_t)(bytes[at] & 0x7f) << shift;
		if (bytes[at++] < 0x80) {
			message->at = at;
			return value;
		}
	}
	message->bad = true;
	return 0;
}

/* Needs room for VARINT_MAX_SIZE bytes, and returns the number's end. */
static inline char *put_protobuf_varint(char *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (char)(value | 0x80);
	*out++ = (char)value;
	return out;
}

static inline void add_protobuf_varint(struct buffer *out, uint64_t value)
{
	char *at = buffer_reserve(out, VARINT_MAX_SIZE);
	out->size += (size_t)(put_protobuf_varint(at, value) - at);
}

/* A length and that many bytes. */
ALWAYS_INLINE struct text protobuf_bytes(struct cursor *message)
{
	return cursor_bytes(message, protobuf_varint(message));
}

static inline void add_protobuf_bytes(struct buffer *out, struct text bytes)
{
	add_protobuf_varint(out, bytes.size);
	buffer_add(out, bytes);
}

/* False at the end, and on a malformed field, which sets message->bad. */
ALWAYS_INLINE bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
	if (!cursor_left(message))
		return false;
	uint64_t tag = protobuf_varint(message);
	*field = (struct protobuf_field){ .number = tag >> 3, .bytes = TEXT("") };
	switch (tag & 7) {
	case WIRE_VARINT:
		field->value = protobuf_varint(message);
		break;
	case WIRE_FIXED64:
		field->value = cursor_u64(message);
		break;
	case WIRE_BYTES:
		field->bytes = protobuf_bytes(message);
		field->is_bytes = true;
		break;
	case WIRE_FIXED32:
		field->value = cursor_u32(message);
		break;
	default:
		message->bad = true;
	}
	return !message->bad;
}

enum { SMALL_FIELDS = 24 };

/* The last of each field of a message, by number; larger numbers are left out. */
struct small_message {
	uint32_t present; /* a bit for each; the others are not initialised */
	struct protobuf_field fields[SMALL_FIELDS];
};

static inline void keep_small_field(struct small_message *message,
				    const struct protobuf_field *field)
{
	if (field->number < SMALL_FIELDS) {
		message->present |= 1U << field->number;
		/* One by one: a copy in wide loads would wait for the narrow stores that made it.
		 */
		struct protobuf_field *kept = &message->fields[field->number];
		kept->number = field->number;
		kept->value = field->value;
		kept->bytes.at = field->bytes.at;
		kept->bytes.size = field->bytes.size;
		kept->is_bytes = field->is_bytes;
	}
}

static inline bool has_field(const struct small_message *message, unsigned number)
{
	return message->present >> number & 1;
}

static inline uint64_t field_value(const struct small_message *message, unsigned number)
{
	return has_field(message, number) ? message->fields[number].value : 0;
}

static inline struct text field_bytes(const struct small_message *message, unsigned number)
{
	return has_field(message, number) ? message->fields[number].bytes : TEXT("");
}

/* Only the numbers of a message's first fields, by field number; 0 where it has none. */
struct protobuf_numbers {
	uint64_t of[8];
};

/* Each of these returns false for a malformed message, having read what precedes the flaw. */
bool protobuf_read_small(struct text bytes, struct small_message *message);
bool protobuf_read_numbers(struct text bytes, struct protobuf_numbers *numbers);
/* Appends a repeated field's varint, or the first `most` of those that are packed in it. */
bool protobuf_read_repeated(const struct protobuf_field *field, size_t most, number_list *numbers);
/* The same for numbers of 8 bytes. */
void protobuf_read_repeated_fixed(const struct protobuf_field *field, number_list *numbers);

/* Leaves out a zero, which is every field's default. */
void protobuf_write_number(struct buffer *message, unsigned field, uint64_t value);
void protobuf_write_bytes(struct buffer *message, unsigned field, struct text bytes);
/* Adds `inner` as a field, and empties it for its next use. */
void protobuf_write_message(struct buffer *message, unsigned field, struct buffer *inner);
