/* Function names as --short prints them. */
#pragma once

#include "base/buffer.h"

/*
 * Appends the name without parameter lists outside <>, their qualifiers and clone suffixes:
 * "ns::f<int (*)()>(int) const [clone .cold]" becomes "ns::f<int (*)()>".
 */
void add_short_name(struct buffer *out, struct text name);
