/* The source files that debug information names, each read once. */
#pragma once

#include "base/limits.h"
#include "base/string_table.h"
#include "cli/options.h"

struct source_file {
	bool is_found;
	ARRAY(struct text) lines; /* with tabs expanded */
};

/* Set `directories` and zero the rest. */
struct source_files {
	struct arguments directories;
	struct string_table paths;
	ARRAY(struct source_file) files; /* by id in `paths` */
	struct arena texts;
};

/*
 * Looks for ever shorter ends of the path under each directory, then at the path itself. The
 * result lasts until the next call.
 */
const struct source_file *source_files_find(struct source_files *files, struct text path);
void source_files_release(struct source_files *files);
