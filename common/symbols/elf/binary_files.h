/* The inside of a binary. Private to common/symbols. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/elf/zip_layout.h"

struct binary {
	struct text recorded_path;
	struct build_id recorded_id;
	struct host_clues clues;
	bool merges_plt_stubs;

	/* The finder owns these. They are often one file, and any may be NULL. */
	struct elf_file *code, *symtab, *dwarf;
	struct elf_file *any; /* the first that was found */
	struct elf_file *rejected;

	bool has_read_symbols;
	struct symbol_table symbols;
	struct elf_file *debugdata;
	struct dwarf_index *dwarf_index;
	struct unwind_file *unwind_file;

	/* For a path that names no ELF file, but may name an archive of them. */
	bool has_sought_archive;
	struct zip_layout archive;
};

/* Takes from the file whatever the binary still lacks. */
void binary_use_file(struct binary *binary, struct elf_file *file);
/* Fails when one of its files has been overwritten. */
void binary_check_unchanged(const struct binary *binary);
void binary_destroy(struct binary *binary);
