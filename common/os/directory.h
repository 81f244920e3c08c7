/* Directories. A call that fails sets errno. */
#pragma once

#include <stdbool.h>

bool directory_create(const char *path);
/* It must be empty. */
bool directory_remove(const char *path);

/* The path starts with the root, and lasts for the call. */
typedef void file_visitor(void *context, const char *path);

/*
 * Visits each regular file below `root`, in byte order of the names at each level. It follows
 * symbolic links but not their cycles, enters a directory by only the first few of its paths, and
 * warns of one that it cannot read.
 */
void directory_walk(const char *root, file_visitor *visit, void *context);

/* The user's home, or NULL. */
const char *directory_home(void);
