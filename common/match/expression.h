/* POSIX extended regular expressions over bytes. */
#pragma once

#include "base/text.h"

/* Fails, after `place`, on a bad or oversized expression. */
struct expression *expression_compile(struct text source, const char *place);
/* Whether the text contains a match. */
bool expression_matches(const struct expression *expression, struct text text);
void expression_destroy(struct expression *expression);
