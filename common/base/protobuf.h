/* Reads the fields of a protocol buffer message. */
#pragma once

#include "base/cursor.h"

struct protobuf_field {
	uint64_t number;
	uint64_t value;	   /* of an integer field, else 0 */
	struct text bytes; /* of a string or message field, else empty */
};

static inline uint64_t protobuf_varint(struct cursor *message)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(message);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	message->bad = true;
	return 0;
}

/* False at the end, and on a malformed field, which sets message->bad. */
static inline bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
	enum { VARINT = 0, FIXED64 = 1, BYTES = 2, FIXED32 = 5 };
	if (!cursor_left(message))
		return false;
	uint64_t tag = protobuf_varint(message);
	*field = (struct protobuf_field){ .number = tag >> 3, .bytes = TEXT("") };
	switch (tag & 7) {
	case VARINT:
		field->value = protobuf_varint(message);
		break;
	case FIXED64:
		field->value = cursor_u64(message);
		break;
	case BYTES:
		field->bytes = cursor_bytes(message, protobuf_varint(message));
		break;
	case FIXED32:
		field->value = cursor_u32(message);
		break;
	default:
		message->bad = true;
	}
	return !message->bad;
}
