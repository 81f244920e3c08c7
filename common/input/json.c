#include "input/json.h"

#include <inttypes.h>

#include "os/lines.h"

static uint64_t count_line_ends(struct text text)
{
	enum { BLOCK = 128 }; /* a loop of a constant length is vectorized */
	uint64_t count = 0;
	for (; text.size >= BLOCK; text = text_after(text, BLOCK)) {
		uint8_t in_block = 0;
		for (size_t i = 0; i < BLOCK; i++)
			in_block = (uint8_t)(in_block + (text.at[i] == '\n'));
		count += in_block;
	}
	for (size_t i = 0; i < text.size; i++)
		count += text.at[i] == '\n';
	return count;
}

static struct text passed(const struct json_reader *reader)
{
	return reader->cursor.at ? text_between(reader->input->at, reader->cursor.at) : TEXT("");
}

uint64_t json_offset(const struct json_reader *reader)
{
	return input_offset(reader->input) + passed(reader).size;
}

uint64_t json_line(const struct json_reader *reader)
{
	return reader->input->line + count_line_ends(passed(reader)) + 1;
}

bool json_buffer_more(struct json_reader *reader)
{
	struct input *input = reader->input;
	size_t left = reader->cursor.at ? (size_t)(reader->cursor.end - reader->cursor.at) : 0;
	input->line += count_line_ends(passed(reader));
	input_consume(input, passed(reader).size);
	struct text buffered = input_peek(input, 2 * left + strlen(BYTE_ORDER_MARK));
	if (!reader->cursor.at)
		text_take_prefix(&buffered, BYTE_ORDER_MARK);
	reader->cursor = json_cursor_over(buffered);
	return buffered.size > left;
}

static bool take_scalar(struct json_cursor *cursor, struct json_value *value)
{
	return json_take_value(cursor, value) &&
	       (value->kind != JSON_LITERAL ||
		text_is_among(value->text, "null true false NaN nan Infinity inf") ||
		json_stop(cursor, JSON_MALFORMED));
}

/* Changes nothing but the cursor unless it succeeds. */
ALWAYS_INLINE bool take_token(struct json_reader *reader, struct json_cursor *cursor,
			      struct json_token *token)
{
	struct buffer *open = &reader->open;
	char first = *cursor->at, closer = (char)(open->size ? open->bytes[open->size - 1] : 0);
	bool is_key = closer == '}' && !reader->follows_key;
	struct json_value value = { .text = { cursor->at, 1 } };
	token->depth = open->size;
	if (reader->is_whole)
		return json_stop(cursor, JSON_MALFORMED);
	if (first == closer && !reader->follows_key) {
		value.kind = JSON_END;
		token->depth = --open->size;
		cursor->at++;
	} else if (!is_key && (first == '{' || first == '[')) {
		value.kind = first == '{' ? JSON_OBJECT : JSON_ARRAY;
		buffer_add_byte(open, first == '{' ? '}' : ']');
		cursor->at++;
	} else if (!(is_key ? json_take_key(cursor, &value) : take_scalar(cursor, &value))) {
		return false;
	}
	token->kind = value.kind == JSON_STRING && is_key ? JSON_KEY : value.kind;
	token->text = value.text;
	if (value.has_escapes)
		token->text =
			json_unescape(value, buffer_reserve(&reader->unescaped, value.text.size));
	reader->follows_key = token->kind == JSON_KEY;
	reader->is_whole = !open->size;
	return true;
}

bool json_next(struct json_reader *reader, struct json_token *token)
{
	struct json_cursor cursor;
	do {
		bool has_byte = reader->cursor.at && json_skip_gap(&reader->cursor);
		cursor = reader->cursor;
		if (!has_byte) {
			cursor.flaw = JSON_CUT;
		} else if (take_token(reader, &cursor, token)) {
			reader->cursor.at = cursor.at;
			return true;
		}
	} while (cursor.flaw == JSON_CUT && json_buffer_more(reader));
	if (cursor.flaw == JSON_CUT)
		reader->cursor.at = reader->cursor.end;
	reader->cursor.flaw =
		cursor.flaw == JSON_CUT && reader->is_whole ? JSON_NO_FLAW : cursor.flaw;
	return false;
}

void json_release(struct json_reader *reader)
{
	input_consume(reader->input, passed(reader).size);
	buffer_release(&reader->open);
	buffer_release(&reader->unescaped);
}

void json_fail(const struct json_reader *reader, const char *format, ...)
{
	struct buffer message = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&message, format, arguments);
	va_end(arguments);
	fail("%s:%" PRIu64 ": at byte %" PRIu64 ", %s", reader->input->name, json_line(reader),
	     json_offset(reader), buffer_string(&message));
}

bool json_read(struct json_reader *reader)
{
	for (struct json_token token; json_next(reader, &token);)
		reader->take(reader->receiver, &token);
	if (reader->cursor.flaw == JSON_MALFORMED)
		json_fail(reader, "the JSON is malformed; mend it there, or save it again");
	json_release(reader);
	return reader->is_whole;
}

void json_peek(struct text start, json_receiver *take, void *receiver)
{
	struct json_reader reader = { .input = input_over(start, "") };
	for (struct json_token token; json_next(&reader, &token);)
		take(receiver, &token);
	json_release(&reader);
	input_close(reader.input);
}
