/* A borrowed run of bytes: not NUL-terminated, and in no particular encoding. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct text {
	const char *at;
	size_t size;
};

#define TEXT(literal) ((struct text){ "" literal, sizeof(literal) - 1 })
/* The arguments of printf's "%.*s". */
#define TEXT_ARG(text) (int)(text).size, (text).at
/* The same, cut to a length that suits a message. */
#define TEXT_BRIEF(text) (int)((text).size < 60 ? (text).size : 60), (text).at

static inline struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

static inline struct text text_between(const char *begin, const char *end)
{
	return (struct text){ begin, (size_t)(end - begin) };
}

/* A zeroed text is empty, but C forbids adding even 0 to NULL. This compiles to the plain sum. */
static inline const char *offset_by(const char *at, size_t size)
{
	return size ? at + size : at;
}

static inline const char *text_end(struct text text)
{
	return offset_by(text.at, text.size);
}

/* Copies the text and returns the copy's end. Unlike mempcpy(), it is inlined for a constant size.
 */
static inline char *put_text(char *out, struct text text)
{
	if (text.size)
		memcpy(out, text.at, text.size);
	return out + text.size;
}

/* All but the first `count` bytes, which must exist. */
static inline struct text text_after(struct text text, size_t count)
{
	return (struct text){ offset_by(text.at, count), text.size - count };
}

static inline bool text_equal(struct text a, struct text b)
{
	return a.size == b.size && (!a.size || memcmp(a.at, b.at, a.size) == 0);
}

static inline bool text_is(struct text text, const char *string)
{
	return text_equal(text, text_of(string));
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
	size_t size = strlen(prefix);
	return text.size >= size && text_equal((struct text){ text.at, size }, text_of(prefix));
}

static inline bool text_ends_with(struct text text, const char *suffix)
{
	size_t size = strlen(suffix);
	return text.size >= size && text_is(text_after(text, text.size - size), suffix);
}

/* Removes `prefix` if the text starts with it, and says whether it did. */
static inline bool text_take_prefix(struct text *text, const char *prefix)
{
	if (!text_starts_with(*text, prefix))
		return false;
	*text = text_after(*text, strlen(prefix));
	return true;
}

/* Space, tab or CR. */
static inline bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline struct text text_trim_start(struct text text)
{
	while (text.size && is_blank(text.at[0]))
		text = text_after(text, 1);
	return text;
}

static inline struct text text_trim_end(struct text text)
{
	while (text.size && is_blank(text.at[text.size - 1]))
		text.size--;
	return text;
}

static inline struct text text_trim(struct text text)
{
	return text_trim_start(text_trim_end(text));
}

/* Removes and returns what precedes the first `separator`, or everything; drops the separator. */
static inline struct text text_take_until(struct text *text, char separator)
{
	const char *found = text->size ? memchr(text->at, separator, text->size) : NULL;
	struct text head = found ? text_between(text->at, found) : *text;
	if (text->size)
		*text = text_after(*text, head.size + (found != NULL));
	return head;
}

/* Removes and returns the next blank-separated word; empty when there is none. */
struct text text_take_word(struct text *text);

/* Whether it is one of these blank-separated words. */
bool text_is_among(struct text word, const char *words);
/* The same, and which of them from 0: so a list of words names the values of an enum. */
bool find_word(const char *words, struct text word, size_t *index);
/* Empty past the last. */
struct text nth_word(const char *words, size_t index);

/* The first occurrence of `needle`, or NULL. */
const char *text_find(struct text text, const char *needle);

/* Byte order, as memcmp. */
int text_compare(struct text a, struct text b);

/* What follows the last slash. */
struct text text_base_name(struct text path);

/* The length of the leading [A-Za-z_][A-Za-z0-9_.]*, or 0. */
size_t text_identifier_size(struct text text);

/* A NUL-terminated copy for the caller to free. */
char *text_copy(struct text text);
