/* Reads one JSON value from an input as a run of tokens, without keeping any. */
#pragma once

#include "os/input.h"

enum json_kind {
	JSON_OBJECT, /* its opening; then a JSON_KEY and a value for each member */
	JSON_ARRAY,
	JSON_END, /* of either */
	JSON_KEY,
	JSON_STRING,
	JSON_NUMBER,
	JSON_LITERAL, /* true, false or null */
};

struct json_token {
	enum json_kind kind;
	size_t depth;	  /* the objects and arrays around it; an end has that of its opening */
	struct text text; /* unescaped, or a number as it was written; it lasts for the call */
};

/* Set the first three, and zero the rest. */
struct json_reader {
	struct input *input;
	void (*take)(void *receiver, const struct json_token *token);
	void *receiver;
	/* For `take` to set in an array, to its items' depth: it may end the input with a comma. */
	size_t loose_depth;

	struct yajl_handle_t *parser;
	size_t depth;
	bool has_progressed, is_whole;
};

/*
 * Reads to the end of the input. Returns false when that comes inside the value; `depth` then says
 * how much was left open. Malformed JSON fails the program.
 */
bool json_read(struct json_reader *reader);

/* For `take`: the bytes of the input up to the token's end. */
uint64_t json_offset(const struct json_reader *reader);

/* For `take`: fails with the token's place, as "NAME:LINE: at byte N, " before the message. */
_Noreturn void json_fail(const struct json_reader *reader, const char *format, ...) PRINTF_LIKE(2);

/*
 * For a format's recognise(): shows `take` the tokens of an input's start, up to the first error.
 * Returns false if there is one.
 */
bool json_peek(struct text start, void (*take)(void *receiver, const struct json_token *token),
	       void *receiver);
