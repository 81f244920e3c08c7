/* The frames of Android's Java runtime: which are Java, which are ART's own, and their names. */
#pragma once

#include "input/perf/code/files.h"

enum frame_role {
	ROLE_NATIVE,
	ROLE_INTERPRETED,
	ROLE_JIT,
	ROLE_ART,
	ROLE_JNI_TRAMPOLINE,
};

/* That of all the file's frames, but for trampolines. */
enum frame_role role_of_file(const struct file *file);

static inline enum frame_role role_of_frame(enum frame_role of_file, struct text symbol)
{
	bool is_native = of_file == ROLE_NATIVE || of_file == ROLE_ART;
	return is_native && text_ends_with(symbol, "jni_trampoline") ? ROLE_JNI_TRAMPOLINE
								     : of_file;
}

static inline bool role_is_java(enum frame_role role)
{
	return role == ROLE_INTERPRETED || role == ROLE_JIT;
}

/* The path that a frame of this file shows: one name for all the pieces of a JIT cache. */
struct text shown_path_of(const struct file *file);
/* Whether ProGuard's renaming applies to the file's symbols. */
bool file_holds_java(const struct file *file);

struct dex_method {
	struct file *file;
	uint64_t address;
	struct text name;
};

/* Empty when zeroed, and filled at the first search. */
struct dex_methods {
	bool is_filled;
	struct string_table names;
	ARRAY(struct dex_method) methods;
};

/* The interpreted method that a JIT symbol was compiled from, or NULL. */
const struct dex_method *dex_methods_find(struct dex_methods *methods, struct files *files,
					  struct text jit_symbol);
void dex_methods_release(struct dex_methods *methods);
