/*
 * Writes JSON into a buffer, and knows where the commas go. A `key` names a member of an object,
 * and needs no escaping. It is NULL for an element of an array, and after json_key().
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/inline.h"
#include "base/number.h"

/* Set `out` and perhaps `is_spaced`, and zero the rest. */
struct json_writer {
	struct buffer *out;
	bool is_spaced; /* a blank follows each colon and comma */
	bool needs_comma;
	const char *gap;
};

/* Puts these blanks, such as "\n  ", before the next member, element or closing bracket. */
static inline void json_gap(struct json_writer *json, const char *blanks)
{
	json->gap = blanks;
}

/* It takes no writer, so that a local one can stay in registers. */
void json_write_gap(struct buffer *out, bool needs_comma, const char *gap);

/*
 * Returns room for a value of at most `size` bytes; pass its end to json_end_value(). These are
 * inline, so that a constant key costs a few stores.
 */
ALWAYS_INLINE char *json_start_value(struct json_writer *json, const char *key, size_t size)
{
	if (json->gap) {
		json_write_gap(json->out, json->needs_comma, json->gap);
		json->needs_comma = false;
		json->gap = NULL;
	}
	struct text name = key ? text_of(key) : TEXT("");
	char *at = buffer_reserve(json->out, sizeof(", \"\": ") + name.size + size);
	if (json->needs_comma)
		at = json->is_spaced ? put_text(at, TEXT(", ")) : put_text(at, TEXT(","));
	if (!key)
		return at;
	at = put_text(put_text(at, TEXT("\"")), name);
	return json->is_spaced ? put_text(at, TEXT("\": ")) : put_text(at, TEXT("\":"));
}

ALWAYS_INLINE void json_end_value(struct json_writer *json, const char *end)
{
	json->out->size = (size_t)(end - json->out->bytes);
	json->needs_comma = true;
}

/* A value that is JSON already. With an empty one, the caller appends the value to `out`. */
ALWAYS_INLINE void json_raw(struct json_writer *json, const char *key, struct text value)
{
	json_end_value(json, put_text(json_start_value(json, key, value.size), value));
}

/* The bracket is one of { and [, and then one of } and ]. */
ALWAYS_INLINE void json_open(struct json_writer *json, const char *key, char bracket)
{
	json_raw(json, key, (struct text){ &bracket, 1 });
	json->needs_comma = false;
}

ALWAYS_INLINE void json_close(struct json_writer *json, char bracket)
{
	json->needs_comma = false;
	json_raw(json, NULL, (struct text){ &bracket, 1 });
}

ALWAYS_INLINE void json_number(struct json_writer *json, const char *key, uint64_t value)
{
	json_end_value(json, put_decimal(json_start_value(json, key, NUMBER_MAX_SIZE), value));
}

ALWAYS_INLINE void json_signed(struct json_writer *json, const char *key, int64_t value)
{
	json_end_value(json, put_signed(json_start_value(json, key, NUMBER_MAX_SIZE), value));
}

/* Starts a member whose name comes from the input. */
void json_key(struct json_writer *json, struct text key);

void json_string(struct json_writer *json, const char *key, struct text value);
void json_real(struct json_writer *json, const char *key, double value); /* finite */
void json_bool(struct json_writer *json, const char *key, bool value);
void json_null(struct json_writer *json, const char *key);
