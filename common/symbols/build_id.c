#include "symbols/build_id.h"

#include <elf.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "base/number.h"

struct build_id build_id_from_bytes(struct text bytes)
{
	struct build_id id = { 0 };
	if (bytes.size)
		memcpy(id.bytes, bytes.at, MIN(bytes.size, sizeof(id.bytes)));
	return id;
}

bool build_id_parse(struct text hex, struct build_id *id)
{
	*id = (struct build_id){ 0 };
	text_take_prefix(&hex, "0x");
	for (size_t i = 0; i < hex.size / 2; i++) {
		uint64_t byte;
		if (!parse_hex((struct text){ hex.at + 2 * i, 2 }, &byte))
			return false;
		if (i < BUILD_ID_SIZE)
			id->bytes[i] = (uint8_t)byte;
	}
	return hex.size && hex.size % 2 == 0;
}

static struct text take_padded(struct cursor *notes, uint32_t size)
{
	struct text bytes = cursor_bytes(notes, size);
	cursor_bytes(notes, MIN(-size & 3, cursor_left(notes)));
	return bytes;
}

struct build_id build_id_from_notes(struct text notes)
{
	for (struct cursor cursor = cursor_over(notes); cursor_left(&cursor);) {
		uint32_t name_size = cursor_u32(&cursor);
		uint32_t content_size = cursor_u32(&cursor);
		uint32_t type = cursor_u32(&cursor);
		struct text name = take_padded(&cursor, name_size);
		struct text content = take_padded(&cursor, content_size);
		if (type == NT_GNU_BUILD_ID && text_equal(name, TEXT("GNU\0")))
			return build_id_from_bytes(content);
	}
	return (struct build_id){ 0 };
}

struct build_id_hex build_id_hex(struct build_id id)
{
	size_t size = BUILD_ID_SIZE;
	while (size && !id.bytes[size - 1])
		size--;
	size = size <= 8 ? 8 : size <= 16 ? 16 : BUILD_ID_SIZE;

	struct build_id_hex hex;
	for (size_t i = 0; i < size; i++)
		snprintf(hex.digits + 2 * i, 3, "%02x", id.bytes[i]);
	return hex;
}
