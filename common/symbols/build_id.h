/* GNU build ids as recorders keep them: cut or padded with zeros to 20 bytes. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

enum { BUILD_ID_SIZE = 20 };

/* All zeros means unknown. */
struct build_id {
	uint8_t bytes[BUILD_ID_SIZE];
};

struct build_id build_id_from_bytes(struct text bytes);
/* Pairs of hex digits after an optional "0x"; false for anything else. */
bool build_id_parse(struct text hex, struct build_id *id);
/* The GNU build id among ELF notes, or an unknown one. */
struct build_id build_id_from_notes(struct text notes);

static inline bool build_id_equal(struct build_id a, struct build_id b)
{
	return memcmp(a.bytes, b.bytes, BUILD_ID_SIZE) == 0;
}

static inline bool build_id_is_known(struct build_id id)
{
	return !build_id_equal(id, (struct build_id){ 0 });
}

struct build_id_hex {
	char digits[2 * BUILD_ID_SIZE + 1];
};

/* Without the padding of an id of 8 or 16 bytes. */
struct build_id_hex build_id_hex(struct build_id id);
