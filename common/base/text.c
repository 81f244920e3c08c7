#include "base/text.h"

#include <ctype.h>

#include "base/memory.h"

struct text text_take_word(struct text *text)
{
	*text = text_trim_start(*text);
	struct text word = { text->at, 0 };
	while (word.size < text->size && !is_blank(word.at[word.size]))
		word.size++;
	*text = text_after(*text, word.size);
	return word;
}

const char *text_find(struct text text, const char *needle)
{
	return text.size ? memmem(text.at, text.size, needle, strlen(needle)) : NULL;
}

int text_compare(struct text a, struct text b)
{
	size_t shared = MIN(a.size, b.size);
	int order = shared ? memcmp(a.at, b.at, shared) : 0;
	return order ? order : COMPARE(a.size, b.size);
}

struct text text_base_name(struct text path)
{
	const char *slash = path.size ? memrchr(path.at, '/', path.size) : NULL;
	return slash ? text_between(slash + 1, text_end(path)) : path;
}

size_t text_identifier_size(struct text text)
{
	size_t size = 0;
	for (; size < text.size; size++) {
		unsigned char byte = (unsigned char)text.at[size];
		if (!isalpha(byte) && byte != '_' && !(size && (isdigit(byte) || byte == '.')))
			break;
	}
	return size;
}

char *text_copy(struct text text)
{
	char *copy = allocate(text.size + 1, 1);
	if (text.size)
		memcpy(copy, text.at, text.size);
	return copy;
}

static inline struct text take_listed_word(const char **words)
{
	while (**words == ' ')
		++*words;
	struct text word = { *words, 0 };
	while (word.at[word.size] && word.at[word.size] != ' ')
		word.size++;
	*words += word.size;
	return word;
}

bool find_word(const char *words, struct text word, size_t *index)
{
	for (size_t i = 0; *words; i++) {
		if (text_equal(take_listed_word(&words), word)) {
			*index = i;
			return true;
		}
	}
	return false;
}

bool text_is_among(struct text word, const char *words)
{
	size_t index;
	return find_word(words, word, &index);
}

struct text nth_word(const char *words, size_t index)
{
	while (index--)
		take_listed_word(&words);
	return take_listed_word(&words);
}
