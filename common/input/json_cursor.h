/*
 * Reads JSON that is in memory, and copies nothing. It accepts what programs that print their JSON
 * by hand get wrong harmlessly: raw bytes and unknown escapes in strings, words such as inf, and
 * spare or missing commas.
 */
#pragma once

#include "base/inline.h"
#include "base/scan.h"
#include "base/text.h"

enum json_kind {
	JSON_OBJECT,
	JSON_ARRAY,
	JSON_END, /* of either; this and the next are only tokens (json.h) */
	JSON_KEY,
	JSON_STRING,
	JSON_NUMBER,
	JSON_LITERAL, /* true, false, null, or any other word */
};

struct json_value {
	enum json_kind kind;
	bool has_escapes;
	struct text text; /* as it was written: with its brackets, but without its quotes */
};

enum json_flaw { JSON_NO_FLAW, JSON_CUT, JSON_MALFORMED };

struct json_cursor {
	const char *at, *end;
	enum json_flaw flaw;
};

static inline struct json_cursor json_cursor_over(struct text text)
{
	return (struct json_cursor){ text.at, text_end(text), JSON_NO_FLAW };
}

/* For the members or elements of a value. It has none unless it is of this kind. */
static inline struct json_cursor json_inside(struct json_value value, enum json_kind kind)
{
	return json_cursor_over(value.kind == kind && value.text.size ? text_after(value.text, 1)
								      : TEXT(""));
}

ALWAYS_INLINE bool json_stop(struct json_cursor *cursor, enum json_flaw flaw)
{
	cursor->flaw = flaw;
	return false;
}

/* Passes blanks and commas. False at the end, as JSON_CUT. */
ALWAYS_INLINE bool json_skip_gap(struct json_cursor *cursor)
{
	const char *at = cursor->at;
	while (at < cursor->end && ((unsigned char)*at <= ' ' || *at == ','))
		at++;
	cursor->at = at;
	return at < cursor->end || json_stop(cursor, JSON_CUT);
}

/* Each of the next three starts at the value's first byte, and ends after its last. */
ALWAYS_INLINE bool json_take_string(struct json_cursor *cursor, struct json_value *value)
{
	const char *start = cursor->at + 1, *end = cursor->end;
	*value = (struct json_value){ .kind = JSON_STRING };
	for (size_t size = 0; size < (size_t)(end - start);) {
		uint64_t word = load_word(start + size, end);
		uint64_t found = bytes_equal(word, '"') | bytes_equal(word, '\\');
		if (!found) {
			size += WORD_SIZE;
			continue;
		}
		size += first_marked(found);
		if (start[size] == '"') {
			value->text = (struct text){ start, size };
			cursor->at = start + size + 1;
			return true;
		}
		value->has_escapes = true;
		size += 2;
	}
	return json_stop(cursor, JSON_CUT);
}

/* By byte: blanks and punctuation. */
extern const bool json_ends_word[256];

ALWAYS_INLINE bool json_take_word(struct json_cursor *cursor, struct json_value *value)
{
	const char *start = cursor->at, *at = start;
	uint64_t unused;
	at += scan_decimal(at, cursor->end, &unused);
	while (at < cursor->end && !json_ends_word[(unsigned char)*at])
		at++;
	if (at == cursor->end || at == start)
		return json_stop(cursor, at == start ? JSON_MALFORMED : JSON_CUT);
	bool is_number = (*start >= '0' && *start <= '9') || *start == '-';
	*value = (struct json_value){ is_number ? JSON_NUMBER : JSON_LITERAL, false,
				      text_between(start, at) };
	cursor->at = at;
	return true;
}

/* Of its inside it checks only that brackets and quotes are paired. */
bool json_take_nested(struct json_cursor *cursor, struct json_value *value);

ALWAYS_INLINE bool json_take_value(struct json_cursor *cursor, struct json_value *value)
{
	char first = *cursor->at;
	return first == '"'		      ? json_take_string(cursor, value)
	       : first == '{' || first == '[' ? json_take_nested(cursor, value)
					      : json_take_word(cursor, value);
}

/* A string and its colon. */
ALWAYS_INLINE bool json_take_key(struct json_cursor *cursor, struct json_value *key)
{
	if (*cursor->at != '"')
		return json_stop(cursor, JSON_MALFORMED);
	if (!json_take_string(cursor, key) || !json_skip_gap(cursor))
		return false;
	if (*cursor->at != ':')
		return json_stop(cursor, JSON_MALFORMED);
	cursor->at++;
	return true;
}

/* Inside an object. False after its closing brace, and at a flaw. */
ALWAYS_INLINE bool json_next_member(struct json_cursor *cursor, struct json_value *key,
				    struct json_value *value)
{
	if (!json_skip_gap(cursor))
		return false;
	if (*cursor->at == '}') {
		cursor->at++;
		return false;
	}
	return json_take_key(cursor, key) && json_skip_gap(cursor) &&
	       json_take_value(cursor, value);
}

/* Inside an array. False at its closing bracket, and at a flaw. */
bool json_next_element(struct json_cursor *cursor, struct json_value *value);

/* The first of an object's members with this key; else an empty JSON_LITERAL. */
struct json_value json_member(struct json_value object, const char *key);

/* A string's bytes. If it has escapes they are put at `out`, which has room for its text. */
struct text json_unescape(struct json_value string, char *out);
