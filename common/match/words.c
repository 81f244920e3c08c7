#include "match/words.h"

static bool is_space(char byte)
{
	return is_blank(byte) || byte == '\n';
}

/* 2 for a backslash and what it escapes, else 1. */
static size_t step_at(struct text text, size_t i)
{
	return text.at[i] == '\\' && i + 1 < text.size ? 2 : 1;
}

struct text peek_word(struct text rest)
{
	while (rest.size && is_space(rest.at[0]))
		rest = text_after(rest, 1);
	size_t size = 0;
	for (bool quoted = false; size < rest.size && (quoted || !is_space(rest.at[size]));
	     size += step_at(rest, size))
		quoted ^= rest.at[size] == '"';
	return (struct text){ rest.at, size };
}

struct text take_word(struct text *rest)
{
	struct text word = peek_word(*rest);
	*rest = text_between(text_end(word), text_end(*rest));
	return word;
}

bool take_keyword(struct text *rest, const char *keyword)
{
	return text_is(peek_word(*rest), keyword) && take_word(rest).size;
}

struct text take_words_until(struct text *rest, const char *keywords)
{
	const char *start = peek_word(*rest).at;
	const char *end = start;
	while (peek_word(*rest).size && !text_is_among(peek_word(*rest), keywords))
		end = text_end(take_word(rest));
	return text_between(start, end);
}

bool quotes_are_balanced(struct text text)
{
	bool quoted = false;
	for (size_t i = 0; i < text.size; i += step_at(text, i))
		quoted ^= text.at[i] == '"';
	return !quoted;
}

void add_unquoted(struct buffer *out, struct text text)
{
	for (size_t i = 0; i < text.size; i += step_at(text, i)) {
		struct text piece = { text.at + i, step_at(text, i) };
		if (text_is(piece, "\\\""))
			buffer_add_byte(out, '"');
		else if (!text_is(piece, "\""))
			buffer_add(out, piece);
	}
}
