/* The symbol tables of an ELF file. */
#pragma once

#include "symbols/elf/elf_file.h"

/* Adds the code symbols of .symtab, or else of .dynsym. Their names stay in the file. */
void elf_symbols_add(struct symbol_table *table, const struct elf_file *file);
/* Keeps one name for each address, the one that Linux perf would, and sizes the labels. */
void elf_symbols_finish(struct symbol_table *table);

bool elf_symbol_address(const struct elf_file *file, const char *name, uint64_t *address);
