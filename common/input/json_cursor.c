#include "input/json_cursor.h"

#include "base/number.h"

const bool json_ends_word[256] = {
	[' '] = true, ['\t'] = true, ['\r'] = true, ['\n'] = true, [','] = true, [':'] = true,
	['"'] = true, ['['] = true,  [']'] = true,  ['{'] = true,  ['}'] = true,
};

/* The first quote or bracket, or the end. */
static const char *find_punctuation(const char *at, const char *end)
{
	for (; at < end; at += WORD_SIZE) {
		uint64_t word = load_word(at, end), curly = word | EVERY_BYTE('{' - '[');
		uint64_t found =
			bytes_equal(word, '"') | bytes_equal(curly, '{') | bytes_equal(curly, '}');
		if (found)
			return at + first_marked(found);
		if (end - at <= WORD_SIZE)
			break;
	}
	return end;
}

/* After a stray quote, each string would seem to end where a key begins, and so before a letter. */
bool json_take_nested(struct json_cursor *cursor, struct json_value *value)
{
	struct json_cursor rest = *cursor;
	size_t depth = 0;
	do {
		rest.at = find_punctuation(rest.at, rest.end);
		if (rest.at == rest.end)
			return json_stop(cursor, JSON_CUT);
		if (*rest.at != '"') {
			depth = *rest.at == '{' || *rest.at == '[' ? depth + 1 : depth - 1;
			rest.at++;
		} else if (!json_take_string(&rest, value)) {
			return json_stop(cursor, JSON_CUT);
		} else if (rest.at < rest.end && !json_ends_word[(unsigned char)*rest.at]) {
			cursor->at = rest.at;
			return json_stop(cursor, JSON_MALFORMED);
		}
	} while (depth);
	*value = (struct json_value){ *cursor->at == '{' ? JSON_OBJECT : JSON_ARRAY, false,
				      text_between(cursor->at, rest.at) };
	cursor->at = rest.at;
	return true;
}

bool json_next_element(struct json_cursor *cursor, struct json_value *value)
{
	return json_skip_gap(cursor) && *cursor->at != ']' && json_take_value(cursor, value);
}

struct json_value json_member(struct json_value object, const char *key)
{
	struct json_cursor members = json_inside(object, JSON_OBJECT);
	for (struct json_value name, value; json_next_member(&members, &name, &value);)
		if (text_is(name.text, key))
			return value;
	return (struct json_value){ JSON_LITERAL, false, TEXT("") };
}

/* Removes \uXXXX. */
static bool take_code_unit(struct text *text, uint64_t *unit)
{
	enum { SIZE = 6 };
	if (text->size < SIZE || !text_starts_with(*text, "\\u") || text->at[3] == 'x' ||
	    !parse_hex((struct text){ text->at + 2, SIZE - 2 }, unit))
		return false;
	*text = text_after(*text, SIZE);
	return true;
}

static char *put_utf8(char *out, uint64_t point)
{
	unsigned tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
	*out++ = (char)(tail ? (0xff80U >> tail) | point >> 6 * tail : point);
	while (tail--)
		*out++ = (char)(0x80 | (point >> 6 * tail & 0x3f));
	return out;
}

/* Takes the second half of a surrogate pair too. A half alone gives U+FFFD. */
static uint64_t code_point(uint64_t unit, struct text *rest)
{
	struct text after = *rest;
	uint64_t low;
	if (unit >> 11 != 0xd800 >> 11)
		return unit;
	if (unit >= 0xdc00 || !take_code_unit(&after, &low) || low >> 10 != 0xdc00 >> 10)
		return 0xfffd;
	*rest = after;
	return 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
}

/* An unknown escape stays as it is, since it is mostly part of a Windows path. */
static char *put_escape(char *out, struct text *rest)
{
	static const char letters[] = "\"\\/bfnrt", bytes[] = "\"\\/\b\f\n\r\t";
	uint64_t unit;
	if (take_code_unit(rest, &unit))
		return put_utf8(out, code_point(unit, rest));
	const char *known =
		rest->size > 1 ? memchr(letters, rest->at[1], sizeof(letters) - 1) : NULL;
	*out++ = (char)(known ? bytes[known - letters] : '\\');
	*rest = text_after(*rest, known ? 2 : 1);
	return out;
}

struct text json_unescape(struct json_value string, char *out)
{
	if (!string.has_escapes)
		return string.text;
	char *at = out;
	struct text rest = string.text;
	for (const char *escape; (escape = memchr(rest.at, '\\', rest.size));) {
		at = put_text(at, text_between(rest.at, escape));
		rest = text_between(escape, text_end(rest));
		at = put_escape(at, &rest);
	}
	return text_between(out, put_text(at, rest));
}
