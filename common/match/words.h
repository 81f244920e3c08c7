/* The words of a pattern or pick: blanks separate them, except inside double quotes. */
#pragma once

#include "base/buffer.h"

/* The next word with its quotes, left in place; empty at the end. */
struct text peek_word(struct text rest);
struct text take_word(struct text *rest);
/* Removes the next word if it is `keyword`, unquoted. */
bool take_keyword(struct text *rest, const char *keyword);

/* Removes and returns the words, with their blanks, before the first of the listed keywords. */
struct text take_words_until(struct text *rest, const char *keywords);

bool quotes_are_balanced(struct text text);
/* Appends the text without its double quotes; \" stands for one. */
void add_unquoted(struct buffer *out, struct text text);
