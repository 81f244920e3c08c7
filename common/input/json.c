#include "input/json.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

#include "base/memory.h"
#include "os/lines.h"

static int hand_over(struct json_reader *reader, enum json_kind kind, struct text text)
{
	reader->depth -= kind == JSON_END;
	reader->take(reader->receiver, &(struct json_token){ kind, reader->depth, text });
	reader->depth += kind == JSON_OBJECT || kind == JSON_ARRAY;
	reader->has_progressed = true;
	reader->is_whole = !reader->depth;
	return true;
}

static int on_null(void *reader)
{
	return hand_over(reader, JSON_LITERAL, TEXT("null"));
}

static int on_boolean(void *reader, int value)
{
	return hand_over(reader, JSON_LITERAL, value ? TEXT("true") : TEXT("false"));
}

static int on_number(void *reader, const char *at, size_t size)
{
	return hand_over(reader, JSON_NUMBER, (struct text){ at, size });
}

static int on_string(void *reader, const unsigned char *at, size_t size)
{
	return hand_over(reader, JSON_STRING, (struct text){ (const char *)at, size });
}

static int on_key(void *reader, const unsigned char *at, size_t size)
{
	return hand_over(reader, JSON_KEY, (struct text){ (const char *)at, size });
}

static int on_object(void *reader)
{
	return hand_over(reader, JSON_OBJECT, TEXT("{"));
}

static int on_array(void *reader)
{
	return hand_over(reader, JSON_ARRAY, TEXT("["));
}

static int on_end(void *reader)
{
	return hand_over(reader, JSON_END, TEXT(""));
}

/* yajl does not check its allocations. */
static void *resize_block(void *unused, void *block, size_t size)
{
	(void)unused;
	return reallocate(block, size, 1);
}

static void *new_block(void *unused, size_t size)
{
	return resize_block(unused, NULL, size);
}

static void free_block(void *unused, void *block)
{
	(void)unused;
	free(block);
}

static yajl_handle create_parser(struct json_reader *reader)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_boolean,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_end,
		.yajl_start_array = on_array,
		.yajl_end_array = on_end,
	};
	yajl_alloc_funcs memory = { new_block, resize_block, free_block, NULL };
	yajl_handle parser = yajl_alloc(&callbacks, &memory, reader);
	yajl_config(parser, yajl_dont_validate_strings, 1); /* names are bytes */
	return parser;
}

static bool parse(yajl_handle parser, struct text bytes)
{
	return yajl_parse(parser, (const unsigned char *)bytes.at, bytes.size) == yajl_status_ok;
}

static uint64_t count_line_ends(struct text text)
{
	uint64_t count = 0;
	for (const char *end; text.size && (end = memchr(text.at, '\n', text.size)); count++)
		text = text_between(end + 1, text_end(text));
	return count;
}

uint64_t json_offset(const struct json_reader *reader)
{
	return input_offset(reader->input) + yajl_get_bytes_consumed(reader->parser);
}

void json_fail(const struct json_reader *reader, const char *format, ...)
{
	const struct input *input = reader->input;
	struct text parsed = input_buffered(input);
	parsed.size = MIN(parsed.size, yajl_get_bytes_consumed(reader->parser));
	struct buffer message = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&message, format, arguments);
	va_end(arguments);
	fail("%s:%" PRIu64 ": at byte %" PRIu64 ", %s", input->name,
	     input->line + count_line_ends(parsed) + 1, input_offset(input) + parsed.size,
	     buffer_string(&message));
}

static _Noreturn void fail_syntax(const struct json_reader *reader)
{
	struct text error = text_of((const char *)yajl_get_error(reader->parser, 0, NULL, 0));
	text_take_until(&error, ':');
	error = text_trim(text_take_until(&error, '\n'));
	error.size -= text_ends_with(error, ".");
	json_fail(reader, "the JSON is malformed (%.*s); mend it there, or save it again",
		  TEXT_ARG(error));
}

/* After an error: whether it is only a comma before the closing brackets. */
static bool ends_loosely(const struct json_reader *reader)
{
	enum { MOST_LEFT = 256 };
	size_t parsed = yajl_get_bytes_consumed(reader->parser), closers = 0;
	if (!parsed || !reader->depth || reader->depth != reader->loose_depth)
		return false;
	struct text rest = text_after(input_peek(reader->input, parsed + MOST_LEFT), parsed - 1);
	if (rest.size > MOST_LEFT || !text_starts_with(rest, "]"))
		return false;
	for (size_t i = 1; i < rest.size; i++) {
		if (!rest.at[i] || !strchr("} \t\r\n", rest.at[i]))
			return false;
		closers += rest.at[i] == '}';
	}
	return closers + 1 == reader->depth;
}

bool json_read(struct json_reader *reader)
{
	struct input *input = reader->input;
	reader->parser = create_parser(reader);
	if (text_starts_with(input_peek(input, strlen(BYTE_ORDER_MARK)), BYTE_ORDER_MARK))
		input_consume(input, strlen(BYTE_ORDER_MARK));
	/* yajl scans an unfinished token anew with each piece, so the pieces double with it. */
	size_t unfinished = 0;
	for (struct text piece; (piece = input_peek(input, unfinished + 1)).size;) {
		reader->has_progressed = false;
		if (!parse(reader->parser, piece)) {
			if (!ends_loosely(reader))
				fail_syntax(reader);
			reader->is_whole = true;
			input_consume(input, input_buffered(input).size);
			break;
		}
		unfinished = reader->has_progressed ? 0 : unfinished + piece.size;
		input->line += count_line_ends(piece);
		input_consume(input, piece.size);
	}
	yajl_free(reader->parser);
	reader->parser = NULL;
	return reader->is_whole;
}

bool json_peek(struct text start, void (*take)(void *receiver, const struct json_token *token),
	       void *receiver)
{
	struct json_reader reader = { .take = take, .receiver = receiver };
	yajl_handle parser = create_parser(&reader);
	text_take_prefix(&start, BYTE_ORDER_MARK);
	bool is_valid = parse(parser, start);
	yajl_free(parser);
	return is_valid;
}
