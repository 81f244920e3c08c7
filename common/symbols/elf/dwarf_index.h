/* From an address to its inlined functions and source lines. Each unit is read at its first hit. */
#pragma once

#include "symbols/elf/elf_file.h"

struct dwarf_index;

/* Warns, and gives an empty index, when the DWARF cannot be read. */
struct dwarf_index *dwarf_index_create(struct elf_file *file);
void dwarf_index_destroy(struct dwarf_index *index);

/* As binary_source_frames(). */
size_t dwarf_index_find(struct dwarf_index *index, uint64_t address,
			const struct source_frame **frames);
