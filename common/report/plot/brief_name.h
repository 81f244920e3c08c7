/* Function names for small boxes. */
#pragma once

#include "base/buffer.h"

/* Appends the name as --short prints it, with "<…>" for template arguments, and printable. */
void add_brief_name(struct buffer *out, struct text name);

/*
 * Appends a printable name, less as much of its qualifiers as makes it fit `columns`: "a::b::f"
 * becomes "b::f". flame.js does the same.
 */
void add_unqualified_name(struct buffer *out, struct text name, size_t columns);
