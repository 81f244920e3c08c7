#include "symbols/unwind/tables.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/elf/binary_files.h"
#include "symbols/unwind/leb128.h"

enum { INDEX_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4, INDEX_ENTRY_SIZE = 8 };

static uint64_t take_number(struct cursor *in, uint8_t encoding)
{
	static const uint8_t widths[8] = { [DW_EH_PE_absptr] = 8,
					   [DW_EH_PE_udata2] = 2,
					   [DW_EH_PE_udata4] = 4,
					   [DW_EH_PE_udata8] = 8 };
	bool is_signed = encoding & DW_EH_PE_signed;
	if (encoding % 8 == DW_EH_PE_uleb128)
		return cursor_leb128(in, is_signed);
	size_t width = widths[encoding % 8];
	in->bad |= !width;
	return width && is_signed ? cursor_signed(in, width) : cursor_integer(in, width);
}

/* `base` is the address of the cursor's first byte. */
static uint64_t take_address(struct cursor *in, uint8_t encoding, uint64_t base)
{
	uint8_t origin = encoding & 0xf0;
	uint64_t place = base + in->at;
	in->bad |= origin != DW_EH_PE_absptr && origin != DW_EH_PE_pcrel;
	return take_number(in, encoding) + (origin == DW_EH_PE_pcrel ? place : 0);
}

/* Moves `*offset` to the next entry. False at the table's end, and at a damaged entry. */
static bool take_entry(const struct frame_table *table, Dwarf_Off *offset, Dwarf_CFI_Entry *entry)
{
	static const unsigned char identity[EI_NIDENT] = {
		[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB
	};
	Elf_Data data = { .d_buf = (void *)table->bytes.at, .d_size = table->bytes.size };
	return *offset < data.d_size &&
	       dwarf_next_cfi(identity, &data, table->is_eh_frame, *offset, offset, entry) == 0;
}

static struct text bytes_between(const uint8_t *start, const uint8_t *end)
{
	return start && start < end ? text_between((const char *)start, (const char *)end)
				    : TEXT("");
}

static uint8_t address_encoding(const Dwarf_CIE *cie)
{
	struct cursor in = cursor_over(
		(struct text){ (const char *)cie->augmentation_data, cie->augmentation_data_size });
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&in);
		if (*letter == 'L')
			cursor_u8(&in);
		else if (*letter == 'P')
			take_number(&in, cursor_u8(&in));
	}
	return DW_EH_PE_absptr;
}

static bool read_function(const struct frame_table *table, const Dwarf_CFI_Entry *entry,
			  struct function_entry *function)
{
	Dwarf_CFI_Entry common;
	if (dwarf_cfi_cie_p(entry) ||
	    !take_entry(table, &(Dwarf_Off){ entry->fde.CIE_pointer }, &common) ||
	    !dwarf_cfi_cie_p(&common))
		return false;
	const Dwarf_CIE *cie = &common.cie;
	*function = (struct function_entry){
		.code_step = cie->code_alignment_factor,
		.data_step = (uint64_t)cie->data_alignment_factor,
		.return_address = cie->return_address_register,
		.is_signal = strchr(cie->augmentation, 'S'),
		.initial_instructions =
			bytes_between(cie->initial_instructions, cie->initial_instructions_end),
	};
	uint8_t encoding = address_encoding(cie);
	struct cursor in = cursor_over(bytes_between(entry->fde.start, entry->fde.end));
	uint64_t offset = (uint64_t)((const char *)entry->fde.start - table->bytes.at);
	function->start = take_address(&in, encoding, table->address + offset);
	function->size = take_number(&in, encoding);
	if (cie->augmentation[0] == 'z')
		cursor_bytes(&in, cursor_uleb128(&in));
	function->instructions = cursor_bytes(&in, cursor_left(&in));
	return !in.bad;
}

static void build_index(struct frame_table *table)
{
	Dwarf_CFI_Entry entry;
	struct function_entry function;
	/* Linkers leave the entries of functions that they dropped, at the address 0. */
	for (Dwarf_Off at = 0, next = 0; at <= UINT32_MAX && take_entry(table, &next, &entry);
	     at = next)
		if (read_function(table, &entry, &function) && function.start && function.size)
			ARRAY_PUSH(table->own_index,
				   (struct keyed_index){ function.start, (uint32_t)at });
	size_t count = table->own_index.count;
	if (!count)
		return;
	ARRAY_RESERVE(table->own_index, 2 * count);
	radix_sort(table->own_index.items, table->own_index.items + count, count);
}

/* From an address to the end of its segment. */
static struct text loaded_bytes(const struct elf_file *elf, uint64_t address)
{
	struct cursor in = cursor_over(elf_file_bytes(elf));
	for (size_t i = 0; i < elf->segments.count; i++) {
		const struct load_segment *segment = &elf->segments.items[i];
		uint64_t inside = address - segment->address;
		if (inside < segment->size) {
			cursor_bytes(&in, segment->offset + inside);
			return cursor_bytes(&in, MIN(segment->size - inside, cursor_left(&in)));
		}
	}
	return TEXT("");
}

static void read_header(struct frame_table *table, const struct elf_file *elf, uint64_t address)
{
	struct cursor in = cursor_over(loaded_bytes(elf, address));
	uint8_t version = cursor_u8(&in), start_encoding = cursor_u8(&in);
	uint8_t count_encoding = cursor_u8(&in), index_encoding = cursor_u8(&in);
	uint64_t start = take_address(&in, start_encoding, address);
	if (version != 1 || in.bad)
		return;
	table->address = start;
	table->bytes = loaded_bytes(elf, start);
	table->header_address = address;
	if (index_encoding == INDEX_ENCODING)
		table->header_index =
			cursor_items(&in, take_number(&in, count_encoding), INDEX_ENTRY_SIZE);
}

/* A file may lack section headers, and a static program the index. */
static void open_eh_frame(struct frame_table *table, const struct elf_file *elf)
{
	table->is_eh_frame = true;
	GElf_Phdr segment;
	for (int i = 0; i < elf->header.e_phnum && gelf_getphdr(elf->elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			read_header(table, elf, segment.p_vaddr);
	if (table->header_index.size)
		return;
	GElf_Shdr section;
	if (elf_file_section(elf, ".eh_frame", &section)) {
		table->bytes = elf_file_section_bytes(elf, ".eh_frame");
		table->address = section.sh_addr;
	}
	build_index(table);
}

static void open_debug_frame(struct frame_table *table, struct binary *binary)
{
	if (binary->code && elf_file_section(binary->code, ".gnu_debugdata", NULL))
		binary_symbols(binary); /* opens it, and Android keeps .debug_frame there */
	const struct elf_file *files[] = { binary->code, binary->dwarf, binary->symtab,
					   binary->debugdata };
	for (size_t i = 0; i < COUNT_OF(files) && !table->bytes.size; i++) {
		GElf_Shdr header;
		Elf_Scn *section =
			files[i] ? elf_file_section(files[i], ".debug_frame", &header) : NULL;
		if (section &&
		    (!(header.sh_flags & SHF_COMPRESSED) || elf_compress(section, 0, 0) >= 0))
			table->bytes = elf_file_section_bytes(files[i], ".debug_frame");
	}
	build_index(table);
}

struct unwind_file *unwind_file_open(struct binary *binary)
{
	struct unwind_file *file = NEW(struct unwind_file);
	file->binary = binary;
	if (!binary || !binary_is_found(binary))
		return file;
	file->elf_machine = binary_machine(binary);
	if (binary->code) {
		file->code = elf_file_bytes(binary->code);
		open_eh_frame(&file->eh_frame, binary->code);
	}
	open_debug_frame(&file->debug_frame, binary);
	return file;
}

void unwind_file_close(struct unwind_file *file)
{
	if (!file)
		return;
	free(file->eh_frame.own_index.items);
	free(file->debug_frame.own_index.items);
	free(file);
}

struct index_entry {
	uint64_t start, offset;
};

static inline struct index_entry index_entry_at(const struct frame_table *table, size_t at)
{
	if (table->own_index.count)
		return (struct index_entry){ table->own_index.items[at].key,
					     table->own_index.items[at].index };
	struct cursor in = cursor_over(text_after(table->header_index, at * INDEX_ENTRY_SIZE));
	struct index_entry entry = { .start = table->header_address + cursor_signed(&in, 4) };
	entry.offset = table->header_address + cursor_signed(&in, 4) - table->address;
	return entry;
}

static bool find_in(const struct frame_table *table, uint64_t address,
		    struct function_entry *function)
{
	size_t left = table->own_index.count + table->header_index.size / INDEX_ENTRY_SIZE,
	       last = 0;
	if (!left)
		return false;
	for (; left > 1; left -= left / 2)
		last += index_entry_at(table, last + left / 2).start <= address ? left / 2 : 0;
	Dwarf_CFI_Entry entry;
	return take_entry(table, &(Dwarf_Off){ index_entry_at(table, last).offset }, &entry) &&
	       read_function(table, &entry, function) && address - function->start < function->size;
}

bool find_function_entry(const struct unwind_file *file, uint64_t address,
			 struct function_entry *entry)
{
	return find_in(&file->eh_frame, address, entry) ||
	       find_in(&file->debug_frame, address, entry);
}

enum { ARM_ENTRY_SIZE = 8 };

/* An entry of .ARM.exidx starts with a signed 31-bit distance to its code. */
static uint32_t arm_entry_start(struct text index, uint64_t index_address, size_t number)
{
	enum { SIGN = 1 << 30 };
	struct cursor in = cursor_over(text_after(index, number * ARM_ENTRY_SIZE));
	uint32_t distance = ((cursor_u32(&in) & INT32_MAX) ^ SIGN) - SIGN;
	return ((uint32_t)(index_address + number * ARM_ENTRY_SIZE) + distance) & ~1U;
}

/* Each entry reaches to the next, and linkers put a last one at the end of the code. */
static bool find_arm_entry(const struct elf_file *file, uint64_t address, struct code_range *entry)
{
	GElf_Shdr section;
	if (!elf_file_section(file, ".ARM.exidx", &section))
		return false;
	struct text index = elf_file_section_bytes(file, ".ARM.exidx");
	size_t count = index.size / ARM_ENTRY_SIZE, low = 0, high = count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (arm_entry_start(index, section.sh_addr, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || low == count)
		return false;
	*entry = (struct code_range){ arm_entry_start(index, section.sh_addr, low - 1),
				      arm_entry_start(index, section.sh_addr, low) };
	return true;
}

bool binary_unwind_entry(struct binary *binary, uint64_t address, struct code_range *entry)
{
	/* An object file's entries mean nothing until they are relocated. */
	if (!binary->code || binary->code->header.e_type == ET_REL)
		return false;
	if (binary_machine(binary) == EM_ARM)
		return find_arm_entry(binary->code, address, entry);
	if (!binary->unwind_file)
		binary->unwind_file = unwind_file_open(binary);
	struct function_entry function;
	if (!find_function_entry(binary->unwind_file, address, &function))
		return false;
	*entry = (struct code_range){ function.start, function.start + function.size };
	return true;
}
