/* The files that a recording maps, and what the recording itself says about them. */
#pragma once

#include "base/limits.h"
#include "base/string_table.h"
#include "symbols/binary_record.h"

/* Numbered as in simpleperf's file tables. */
enum file_kind { FILE_KERNEL, FILE_MODULE, FILE_ELF, FILE_DEX, FILE_SYMBOL_MAP, FILE_UNKNOWN };

#define UNKNOWN_BASE_OFFSET UINT64_MAX

/* What an mmap record may give to tell apart files of one path. Zeros are unknown. It has no
 * padding. */
struct file_identity {
	uint64_t inode;
	struct build_id build_id;
	uint32_t inode_generation;
};

struct file {
	uint32_t index;
	enum file_kind kind;
	struct text path; /* followed by a NUL */
	struct file_identity identity;
	bool is_jit_code;	    /* its symbols have run-time addresses */
	bool is_anonymous;	    /* no file is behind it, though it may have a name */
	const struct file *archive; /* of a library that was mapped from a zip, or NULL */

	/* From simpleperf's file table. The symbols stay packed until they are needed. */
	bool is_listed;
	uint64_t min_address, base_offset;
	struct text packed_symbols;
	void (*unpack_symbols)(struct file *file);
	struct symbol_table recorded;

	/* Set when its first frame is named. */
	bool is_open, is_announced;
	struct build_id build_id;
	struct host_clues clues;
	struct binary *binary; /* NULL where no ELF file could help */
	enum address_kind addresses;
	uint64_t variant;
	bool is_tried_as_archive, is_archive_on_host; /* asked once, not for each map */
	/* A JIT writes its perf-PID.map as it runs, so a live recording reads that again. */
	bool may_grow;
	uint64_t symbol_map_size;
};

struct files {
	ARRAY(struct file *) list;
	struct file *unknown, *kernel;
	struct kernel_anchor anchor;
	struct symbol_table kernel_programs; /* BPF programs and trampolines */
	bool has_symbol_maps;

	struct string_table keys; /* by index: path, NUL, identity */
	struct string_table paths_with_ids;
	ARRAY(struct build_id) listed_ids;
	struct buffer key;
};

void files_init(struct files *files);
void files_release(struct files *files);

/* Makes the file, of this kind, when it is new. Files never move. */
struct file *files_get(struct files *files, struct text path, struct file_identity identity,
		       enum file_kind kind);
/* simpleperf's perf-PID.map for a process, or NULL. */
struct file *files_find_symbol_map(struct files *files, int32_t pid);

/* Takes an entry of the recording's list of build ids. */
void files_list_build_id(struct files *files, struct text path, struct build_id id);
/* From the file's mmap record, or else from that list. */
struct build_id files_build_id(struct files *files, const struct file *file);

struct symbol_table *file_recorded_symbols(struct file *file);

/* Whether a map of this name has no file behind it. */
bool path_is_anonymous(struct text path);
