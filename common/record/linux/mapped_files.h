/* The files that recorded processes map: finds them, and declares their symbols to the writer. */
#pragma once

#include "base/tuple_table.h"
#include "input/perf/code/address_space.h"
#include "os/file.h"
#include "record/linux/writer.h"
#include "symbols/finder.h"
#include "symbols/unwind/unwind.h"

struct mapped_file {
	struct binary *binary; /* NULL for anonymous memory */
	struct unwind_file *unwind;
	bool is_declared, is_preload;
	struct tuple_table declared; /* the addresses of its symbols */
};

struct mapped_files {
	struct writer *writer;
	struct files files;
	struct finder_settings finder_settings;
	struct finder *finder;
	ARRAY(struct finder *) former_finders;
	struct string_table paths;
	ARRAY(struct file_status) statuses; /* by index in `paths`: as it was last mapped */
	ARRAY(struct mapped_file) list;	    /* by index in `files` */
	struct buffer text;
};

/* It must not move afterwards. */
void mapped_files_init(struct mapped_files *files, struct writer *writer);
void mapped_files_release(struct mapped_files *files);

struct file *mapped_files_get(struct mapped_files *files, int32_t pid,
			      const struct mapped_code *code, struct text path);
const struct unwind_file *mapped_files_unwind(struct mapped_files *files, uint32_t index);

/* Each declares the function at the address, unless it has been. */
void mapped_files_declare(struct mapped_files *files, const struct map *map, uint64_t address);
void mapped_files_declare_kernel(struct mapped_files *files, uint64_t address);
