/* Shortens names for narrow columns, giving up the least telling parts first. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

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
