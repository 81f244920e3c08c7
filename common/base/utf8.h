/* Names are bytes; these make them safe to show, whatever the user's locale. */
#pragma once

#include "base/text.h"

/* How many bytes at the start are printable ASCII. */
size_t utf8_plain_size(struct text text);

/*
 * Copies `text`, writing control characters and invalid UTF-8 as \xNN. `out` holds
 * 4 * text.size bytes. Returns the size written.
 */
size_t utf8_make_printable(struct text text, char *out);

/* Terminal columns of printable text. */
size_t utf8_width(struct text text);

/* The longest start of printable text that fits in `columns`. */
struct text utf8_head(struct text text, size_t columns);
