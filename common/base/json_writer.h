/*
 * Writes JSON into a buffer, and knows where the commas go. A `key` names a member of an object,
 * and needs no escaping. It is NULL for an element of an array, and after json_key().
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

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

/* The bracket is one of { and [, and then one of } and ]. */
void json_open(struct json_writer *json, const char *key, char bracket);
void json_close(struct json_writer *json, char bracket);
/* Starts a member whose name comes from the input. */
void json_key(struct json_writer *json, struct text key);

void json_string(struct json_writer *json, const char *key, struct text value);
void json_number(struct json_writer *json, const char *key, uint64_t value);
void json_signed(struct json_writer *json, const char *key, int64_t value);
void json_real(struct json_writer *json, const char *key, double value); /* finite */
void json_bool(struct json_writer *json, const char *key, bool value);
void json_null(struct json_writer *json, const char *key);
/* A value that is JSON already. With an empty one, the caller appends the value to `out`. */
void json_raw(struct json_writer *json, const char *key, struct text value);
