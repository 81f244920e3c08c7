/* Function names for small boxes. */
#pragma once

#include "base/buffer.h"
#include "stream/dictionary.h"

/* Its symbol. A marker loses its trailing numbers, so that its occurrences add up. */
struct text frame_name(const struct dictionary *dictionary, const struct frame *frame);

/* Appends the name as --short prints it, with "<…>" for template arguments, and printable. */
void add_brief_name(struct buffer *out, struct text name);

/*
 * Appends a printable name, less as much of its qualifiers as makes it fit `columns`: "a::b::f"
 * becomes "b::f". format.js does the same.
 */
void add_unqualified_name(struct buffer *out, struct text name, size_t columns);
