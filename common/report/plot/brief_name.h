/* Function names for small boxes. */
#pragma once

#include "base/buffer.h"

/* Appends the name as --short prints it, with "<…>" for template arguments, and printable. */
void add_brief_name(struct buffer *out, struct text name);

/* Drops leading qualifiers, as in "a::b::f" to "b::f", while the name is wider than `columns`. */
struct text drop_qualifiers(struct text name, size_t columns);
