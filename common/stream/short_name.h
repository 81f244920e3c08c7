/* Shortens names, giving up the least telling parts first: for --short, pictures and columns. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Between the names of a function and its callers, where one key holds several. */
#define PICK_SEPARATOR " <- "

/*
 * Appends the name without parameter lists outside <>, their qualifiers and clone suffixes:
 * "ns::f<int (*)()>(int) const [clone .cold]" becomes "ns::f<int (*)()>".
 */
void add_short_name(struct buffer *out, struct text name);

/* The same, with "<…>" for template arguments. */
void add_brief_name(struct buffer *out, struct text name);

/*
 * Appends a printable name in at most `width` columns. In turn it loses parameters, template
 * arguments, outer scopes or directories, and its end:
 *
 *	std::map<int, int>::find(int const&)  std::map<…>::find(…)  …::find(…)  …::fi…
 */
void add_fitted_name(struct buffer *out, struct text name, size_t width);
/*
 * Shortens each of some different names as add_fitted_name() does, but so that no two become alike:
 * those that would, show where they differ, or else get a number. The results are in the arena.
 */
void fit_names_apart(struct text *names, size_t count, size_t width, bool is_prose,
		     struct arena *arena);
/* Like add_fitted_name(), for other text, which only loses its end. */
void add_fitted_prose(struct buffer *out, struct text text, size_t width);

/* A marker's name without the numbers after it: "DrawFrames 812" and "job #7 -1.5" lose them. */
struct text short_marker_name(struct text name);

enum { KERNEL_NAME_SIZE = 15 };

/* Whether it is what the kernel keeps of a longer name: its start, or an Android package's end. */
bool is_kernel_form(struct text name, struct text whole);
