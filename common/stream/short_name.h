/* Function names as --short prints them. */
#pragma once

#include "base/buffer.h"

/*
 * Appends the name without parameter lists outside <>, their qualifiers and clone suffixes:
 * "ns::f<int (*)()>(int) const [clone .cold]" becomes "ns::f<int (*)()>".
 */
void add_short_name(struct buffer *out, struct text name);

/* A marker's name without the numbers after it: "DrawFrames 812" and "job #7 -1.5" lose them. */
struct text short_marker_name(struct text name);

/*
 * Whether a process has this full name. The kernel keeps 15 bytes of a name: the first ones, or the
 * last ones of an Android package.
 */
bool is_name_of_process(struct text known, struct text full);
