#include "symbols/binary.h"

#include "symbols/elf/binary_files.h"
#include "symbols/elf/dwarf_index.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/embedded.h"
#include "symbols/elf/plt.h"
#include "symbols/unwind/unwind.h"

void binary_use_file(struct binary *binary, struct elf_file *file)
{
	if (!binary->any)
		binary->any = file;
	if (!binary->code && file->has_code)
		binary->code = file;
	/* One with DWARF is the least likely to have lost its local symbols. */
	if (file->has_symtab && (!binary->symtab || (file->has_dwarf && !binary->dwarf)))
		binary->symtab = file;
	if (!binary->dwarf && file->has_dwarf)
		binary->dwarf = file;
}

void binary_destroy(struct binary *binary)
{
	symbol_table_release(&binary->symbols);
	dwarf_index_destroy(binary->dwarf_index);
	unwind_file_close(binary->unwind_file);
	elf_file_close(binary->debugdata);
	zip_layout_release(&binary->archive);
	free(binary);
}

void binary_check_unchanged(const struct binary *binary)
{
	elf_file_check_unchanged(binary->code);
	elf_file_check_unchanged(binary->symtab);
	elf_file_check_unchanged(binary->dwarf);
}

bool binary_is_found(const struct binary *binary)
{
	return binary->any;
}

struct text binary_recorded_path(const struct binary *binary)
{
	return binary->recorded_path;
}

struct build_id binary_recorded_id(const struct binary *binary)
{
	return binary->recorded_id;
}

const char *binary_found_name(const struct binary *binary)
{
	const struct elf_file *file = binary->symtab ? binary->symtab : binary->any;
	return file ? file->name : NULL;
}

const char *binary_rejected_name(const struct binary *binary)
{
	return binary->rejected ? binary->rejected->name : NULL;
}

bool binary_has_changed(const struct binary *binary)
{
	return binary->clues.has_changed;
}

unsigned binary_machine(const struct binary *binary)
{
	return binary->any ? binary->any->header.e_machine : EM_NONE;
}

static const struct elf_file *layout_file(const struct binary *binary)
{
	return binary->code ? binary->code : binary->any;
}

bool binary_code_segment(const struct binary *binary, struct load_segment *segment)
{
	const struct elf_file *file = layout_file(binary);
	for (size_t i = 0; file && i < file->segments.count; i++) {
		if (file->segments.items[i].executable) {
			*segment = file->segments.items[i];
			return true;
		}
	}
	return false;
}

bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	const struct elf_file *file = layout_file(binary);
	for (size_t i = 0; file && i < file->segments.count; i++) {
		const struct load_segment *segment = &file->segments.items[i];
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

struct symbol_table *binary_symbols(struct binary *binary)
{
	if (binary->has_read_symbols || !binary->any)
		return &binary->symbols;
	binary->has_read_symbols = true;
	const struct elf_file *file = binary->symtab ? binary->symtab : layout_file(binary);
	binary_check_unchanged(binary);
	if (binary->merges_plt_stubs)
		plt_add_section(&binary->symbols, file);
	elf_symbols_add(&binary->symbols, file);
	if (!binary->symtab)
		binary->debugdata = elf_file_open_debugdata(file);
	if (binary->debugdata)
		elf_symbols_add(&binary->symbols, binary->debugdata);
	elf_symbols_finish(&binary->symbols);
	if (!binary->merges_plt_stubs) {
		plt_add_stubs(&binary->symbols, layout_file(binary));
		elf_symbols_finish(&binary->symbols);
	}
	elf_file_drop_pages(file);
	return &binary->symbols;
}

bool binary_has_full_symbols(struct binary *binary)
{
	return binary->symtab;
}

bool binary_symbol_address(struct binary *binary, const char *name, uint64_t *address)
{
	const struct elf_file *file = binary->symtab ? binary->symtab : binary->any;
	return file && elf_symbol_address(file, name, address);
}

const char *binary_code_path(struct binary *binary)
{
	return binary->code ? elf_file_path(binary->code) : NULL;
}

bool binary_has_dwarf(struct binary *binary)
{
	return binary->dwarf;
}

size_t binary_source_frames(struct binary *binary, uint64_t address,
			    const struct source_frame **frames)
{
	if (!binary->dwarf)
		return 0;
	if (!binary->dwarf_index) {
		binary_check_unchanged(binary);
		binary->dwarf_index = dwarf_index_create(binary->dwarf);
	}
	return dwarf_index_find(binary->dwarf_index, address, frames);
}
