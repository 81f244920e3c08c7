/* Joins a recording's files to what this host has for them, and writes their `binary:` records. */
#pragma once

#include "input/format.h"
#include "input/perf/code/address_space.h"
#include "input/perf/file/description.h"

/* Set the first three and zero the rest. */
struct binaries {
	struct description *description;
	const struct decode_options *options;
	struct sink *sink;

	struct symbol_table *kernel_symbols;
	struct symbol_table cached_kallsyms;
	bool has_tried_cache;
	struct string_table paths, builds;
	ARRAY(uint64_t) variant_counts, variants; /* by index in `paths`, and in `builds` */
	struct buffer scratch;
};

/* Sets the map's bias and frame file. `ip` is the first address met in it, in process `pid`. */
void binaries_prepare_map(struct binaries *binaries, struct map *map, int32_t pid, uint64_t ip);

/* Linux perf's /tmp/perf-PID.map, ready for binaries_name(). */
struct file *binaries_symbol_map(struct binaries *binaries, int32_t pid);

/* The name at an address of a file whose map has been prepared. It lasts until the next call. */
bool binaries_name(struct binaries *binaries, struct file *file, uint64_t address,
		   struct text *name);
/* The same for a run-time address in the kernel or a module. */
bool binaries_kernel_name(struct binaries *binaries, uint64_t ip, bool in_module,
			  struct text *name);

/* Writes the file's `binary:` record, under the path that its frames show, if it is the first. */
void binaries_announce(struct binaries *binaries, struct file *file, struct text shown_path);

/* Fails when a binary was overwritten while it was in use. */
void binaries_release(struct binaries *binaries);
