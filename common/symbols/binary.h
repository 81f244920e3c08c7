/*
 * What was found on this host for one file of a recording: the ELF file with its code, the one
 * with its symbols and DWARF, both, or neither. Everything is read at first use. A binary belongs
 * to its finder (finder.h).
 */
#pragma once

#include "symbols/build_id.h"
#include "symbols/symbol_table.h"

struct binary;

/* What sp-decode learned on the recording host of a file that has no recorded build id. */
struct host_clues {
	uint64_t code_checksum; /* of the very file that was mapped, or 0 */
	bool has_changed;	/* another file has taken its path */
};

/* The functions below this one may be called either way, and find nothing when it is false. */
bool binary_is_found(const struct binary *binary);

/* As the recording has them. */
struct text binary_recorded_path(const struct binary *binary);
struct build_id binary_recorded_id(const struct binary *binary);

/* For messages: the file that was found, or NULL. */
const char *binary_found_name(const struct binary *binary);
/* For messages: a file that the user offered but that has another build id, or NULL. */
const char *binary_rejected_name(const struct binary *binary);

/* For messages: whether the file at its path on this host is no longer the recorded one. */
bool binary_has_changed(const struct binary *binary);

/* EM_X86_64, EM_AARCH64, EM_ARM, EM_AMDGPU, ... of <elf.h>; EM_NONE when nothing was found. */
unsigned binary_machine(const struct binary *binary);

struct load_segment {
	uint64_t address, size, offset, alignment;
	bool executable;
};

/*
 * The first executable segment: simpleperf's min_vaddr and base offset. For a debug-only file,
 * `offset` is worked out from the layout that linkers use.
 */
bool binary_code_segment(const struct binary *binary, struct load_segment *segment);
/* The ELF address of a file offset, which is ip - map start + pgoff. */
bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address);

/*
 * Functions, the labels of .text and stubs such as "exp@plt", from .symtab, or else from .dynsym
 * and .gnu_debugdata. Never NULL.
 */
struct symbol_table *binary_symbols(struct binary *binary);
/* Whether those came from a .symtab, and so include local functions. */
bool binary_has_full_symbols(struct binary *binary);
/* The address of any symbol, such as the kernel's "_text". */
bool binary_symbol_address(struct binary *binary, const char *name, uint64_t *address);

struct code_range {
	uint64_t begin, end; /* ELF addresses */
};

/*
 * The entry of the unwinding tables that covers an ELF address, which bounds a function that has
 * no symbol. On 32-bit ARM, linkers join the entries of neighbours that unwind alike.
 */
bool binary_unwind_entry(struct binary *binary, uint64_t address, struct code_range *entry);

/*
 * A path from which a child process can read the file with the code, even if that is a member of
 * an APK or the vdso. NULL when no such file was found.
 */
const char *binary_code_path(struct binary *binary);

struct source_frame {
	const char *function; /* not demangled; NULL when DWARF has no name */
	const char *path;     /* joined to the compilation directory; NULL when unknown */
	unsigned line;	      /* 0 when unknown */
};

/*
 * The functions at an ELF address, innermost first: all but the last are inlined. The first has
 * the address's own line, and each other the line of its call. Returns their number, 0 without
 * DWARF. The array lasts until the next call, and its strings as long as the binary.
 */
size_t binary_source_frames(struct binary *binary, uint64_t address,
			    const struct source_frame **frames);
bool binary_has_dwarf(struct binary *binary);
