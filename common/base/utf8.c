#include "base/utf8.h"

#include <stdint.h>

#include "base/character.h"

/* U+202A to U+202E and U+2066 to U+2069, which reorder the text around a name. */
static bool changes_direction(struct text text)
{
	unsigned char last = text.size > 2 ? (unsigned char)text.at[2] : 0;
	return (text_starts_with(text, "\xe2\x80") && last >= 0xaa && last <= 0xae) ||
	       (text_starts_with(text, "\xe2\x81") && last >= 0xa6 && last <= 0xa9);
}

static struct character decode(struct text text)
{
	unsigned char byte = (unsigned char)text.at[0];
	if (byte >= 0x80)
		return changes_direction(text) ? (struct character){ 0, 1 }
					       : character_decode(text);
	return (struct character){ byte >= ' ' && byte != 0x7f, 1 };
}

static bool are_eight_plain(const char *at)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t word;
	memcpy(&word, at, sizeof(word));
	return !((word | (word + ones) | (word - ones * ' ')) & ones * 0x80);
}

size_t utf8_plain_size(struct text text)
{
	size_t size = 0;
	while (size + 8 <= text.size && are_eight_plain(text.at + size))
		size += 8;
	if (size && size + 8 > text.size && are_eight_plain(text_end(text) - 8))
		return text.size;
	while (size < text.size && text.at[size] >= ' ' && text.at[size] <= '~')
		size++;
	return size;
}

size_t utf8_make_printable(struct text text, char *out)
{
	char *at = out;
	while (text.size) {
		size_t size = utf8_plain_size(text);
		if (!size)
			size = decode(text).size;
		if (size) {
			at = mempcpy(at, text.at, size);
		} else {
			unsigned char byte = (unsigned char)text.at[0];
			*at++ = '\\';
			*at++ = 'x';
			*at++ = "0123456789abcdef"[byte >> 4];
			*at++ = "0123456789abcdef"[byte & 15];
		}
		text = text_after(text, size ? size : 1);
	}
	return (size_t)(at - out);
}

/* Removes the first character and returns its width. */
static size_t take_character(struct text *text)
{
	struct character character = decode(*text);
	*text = text_after(*text, character.size ? character.size : 1);
	return character.width;
}

size_t utf8_width(struct text text)
{
	size_t width = utf8_plain_size(text);
	for (text = text_after(text, width); text.size;)
		width += take_character(&text);
	return width;
}

struct text utf8_head(struct text text, size_t columns)
{
	struct text rest = text;
	for (size_t width = 0; rest.size;) {
		const char *start = rest.at;
		width += take_character(&rest);
		if (width > columns)
			return text_between(text.at, start);
	}
	return text;
}
