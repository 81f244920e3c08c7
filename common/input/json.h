/* Reads one JSON value of any size from an input as a run of tokens, without keeping any. */
#pragma once

#include "input/json_cursor.h"
#include "os/input.h"

/* An object is its opening, a JSON_KEY and a value for each member, and a JSON_END. */
struct json_token {
	enum json_kind kind;
	size_t depth;	  /* the objects and arrays around it; an end has that of its opening */
	struct text text; /* unescaped, or a number as it was written; it lasts until the next */
};

typedef void json_receiver(void *receiver, const struct json_token *token);

/* Set `input`, and zero the rest. */
struct json_reader {
	struct input *input;
	json_receiver *take; /* this and the next are only for json_read() */
	void *receiver;

	/* Over what is buffered. Between the elements of an array, a caller may pass whole ones. */
	struct json_cursor cursor;
	struct buffer open; /* the closing bracket of each open object and array */
	struct buffer unescaped;
	bool follows_key, is_whole;
};

/* False at the end of the input, and at a flaw, which `cursor` then has. */
bool json_next(struct json_reader *reader, struct json_token *token);
/* Doubles what is buffered from the cursor on, which ends all views of it. False at the end. */
bool json_buffer_more(struct json_reader *reader);
void json_release(struct json_reader *reader);

/*
 * Shows `take` every token, and releases the reader. Returns false when the input ends inside the
 * value. Malformed JSON fails the program.
 */
bool json_read(struct json_reader *reader);

/* The bytes of the input before the cursor, and the line that it is in. */
uint64_t json_offset(const struct json_reader *reader);
uint64_t json_line(const struct json_reader *reader);

/* Fails with the cursor's place, as "NAME:LINE: at byte N, " before the message. */
_Noreturn void json_fail(const struct json_reader *reader, const char *format, ...) PRINTF_LIKE(2);

/* For a format's recognise(): shows `take` the tokens of an input's start, up to any flaw. */
void json_peek(struct text start, json_receiver *take, void *receiver);
