#include "symbols/elf/elf_file.h"

#include <lzma.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "os/file.h"
#include "os/mapping.h"
#include "os/output.h"

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;
	const char *name = NULL;
	if (elf_getshdrstrndx(file->elf, &names) == 0)
		name = elf_strptr(file->elf, names, header->sh_name);
	return name ? name : "";
}

Elf_Scn *elf_file_find_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) &&
		    strcmp(elf_file_section_name(file, header), name) == 0)
			return section;
	return NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;
	header = header ? header : &unwanted;
	Elf_Scn *section = elf_file_find_section(file, name, header);
	return section && header->sh_type != SHT_NOBITS && header->sh_size ? section : NULL;
}

static struct text bytes_of(const Elf_Data *data)
{
	return data && data->d_buf ? (struct text){ data->d_buf, data->d_size } : TEXT("");
}

struct text elf_file_section_bytes(const struct elf_file *file, const char *name)
{
	return bytes_of(elf_getdata(elf_file_section(file, name, NULL), NULL));
}

struct text elf_file_bytes(const struct elf_file *file)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);
	return bytes ? (struct text){ bytes, size } : TEXT("");
}

bool elf_file_is_code(const struct elf_file *file, uint64_t address)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const struct load_segment *segment = &file->segments.items[i];
		if (segment->executable && address - segment->address < segment->size)
			return true;
	}
	return false;
}

bool elf_file_is_stub(const struct elf_file *file, uint64_t address)
{
	for (size_t i = 0; i < file->stubs.count; i++)
		if (address - file->stubs.items[i].address < file->stubs.items[i].size)
			return true;
	return false;
}

static void note_build_id(struct elf_file *file, uint64_t offset, uint64_t size)
{
	struct text bytes = elf_file_bytes(file);
	if (!build_id_is_known(file->id) && offset <= bytes.size && size <= bytes.size - offset)
		file->id = build_id_from_notes((struct text){ bytes.at + offset, size });
}

static void read_sections(struct elf_file *file)
{
	file->has_code = true;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_type == SHT_NOTE)
			note_build_id(file, header.sh_offset, header.sh_size);
		file->has_symtab |= header.sh_type == SHT_SYMTAB;
	}
	static const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
		if (elf_file_find_section(file, stub_sections[i], &header))
			ARRAY_PUSH(file->stubs,
				   (struct load_segment){ .address = header.sh_addr,
							  .size = header.sh_size,
							  .offset = header.sh_offset });
	if (elf_file_find_section(file, ".text", &header)) {
		file->has_code = header.sh_type != SHT_NOBITS;
		/* A kernel module or object file is its .text, counted from 0. */
		if (file->header.e_type == ET_REL)
			ARRAY_PUSH(file->segments, (struct load_segment){ .size = header.sh_size,
									  .alignment = 1,
									  .executable = true });
	}
	/* The DWARF of an object file means nothing until it is relocated. */
	file->has_dwarf =
		file->header.e_type != ET_REL && (elf_file_section(file, ".debug_info", NULL) ||
						  elf_file_section(file, ".zdebug_info", NULL));
}

/*
 * objcopy rewrites the offsets of a debug-only file. Linkers put each segment at the first offset
 * after the previous one that is congruent to its address, so the originals can be worked out.
 */
static uint64_t original_offset(const struct elf_file *file, const GElf_Phdr *header)
{
	bool is_untouched = file->has_code || (header->p_filesz == header->p_memsz);
	if (is_untouched)
		return header->p_offset;
	uint64_t end = 0;
	if (file->segments.count) {
		const struct load_segment *last = &file->segments.items[file->segments.count - 1];
		end = last->offset + last->size;
	}
	return end + (header->p_vaddr - end) % MAX(header->p_align, 1);
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr header;
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type == PT_NOTE)
			note_build_id(file, header.p_offset, header.p_filesz);
		if (header.p_type != PT_LOAD)
			continue;
		struct load_segment segment = {
			.address = header.p_vaddr,
			.size = file->has_code ? header.p_filesz : header.p_memsz,
			.offset = original_offset(file, &header),
			.alignment = MAX(header.p_align, 1),
			.executable = header.p_flags & PF_X,
		};
		ARRAY_PUSH(file->segments, segment);
	}
}

static struct elf_file *begin_file(const char *name, int fd, struct buffer image)
{
	elf_version(EV_CURRENT);
	struct elf_file *file = NEW(struct elf_file);
	file->name = text_copy(text_of(name));
	file->fd = fd;
	file->image = image.bytes;
	file->elf =
		fd < 0 ? elf_memory(image.bytes, image.size) : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (fd >= 0)
		mapping_guard(elf_file_bytes(file), name);
	if (elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header) ||
	    file->header.e_ident[EI_DATA] != ELFDATA2LSB) {
		elf_file_close(file);
		return NULL;
	}
	read_sections(file);
	read_segments(file);
	return file;
}

struct elf_file *elf_file_from_fd(int fd, const char *name)
{
	return begin_file(name, fd, (struct buffer){ 0 });
}

struct elf_file *elf_file_from_image(struct buffer *image, const char *name)
{
	struct buffer taken = *image;
	*image = (struct buffer){ 0 };
	return begin_file(name, -1, taken);
}

/* The headers and the build id lie at the two ends, so any other build changes this. */
static uint64_t hash_of_ends(const struct elf_file *file)
{
	enum { END_BYTES = 4096 };
	struct text bytes = elf_file_bytes(file);
	size_t size = MIN(bytes.size, END_BYTES);
	return hash_pair(hash_bytes(bytes.at, size), hash_bytes(text_end(bytes) - size, size));
}

void elf_file_check_unchanged(const struct elf_file *file)
{
	if (file && file->is_on_disk && hash_of_ends(file) != file->first_hash)
		fail("%s was overwritten while it was being read, so its names may be wrong; run "
		     "this again once nothing is writing to it",
		     file->name);
}

uint64_t elf_file_code_checksum(const struct elf_file *file)
{
	uint64_t checksum = 0;
	for (size_t i = 0; file->has_code && i < file->segments.count; i++) {
		const struct load_segment *segment = &file->segments.items[i];
		struct cursor in = cursor_over(elf_file_bytes(file));
		cursor_bytes(&in, segment->offset);
		struct text code = cursor_bytes(&in, segment->executable ? segment->size : 0);
		checksum = lzma_crc64((const uint8_t *)code.at, code.size, checksum);
	}
	return checksum;
}

struct elf_file *elf_file_open(const char *path)
{
	int fd = file_open_regular(path);
	struct elf_file *file = fd < 0 ? NULL : elf_file_from_fd(fd, path);
	if (!file)
		return NULL;
	file->is_on_disk = true;
	file->status = file_status_of(fd);
	file->first_hash = hash_of_ends(file);
	/* libelf does not say whether it could map the file, or had to read it. */
	struct mapping trial = mapping_open(fd, elf_file_bytes(file).size, path);
	file->is_mapped = trial.bytes.size;
	mapping_close(&trial);
	/* libdw finds .dwo and dwz files through the descriptor; nothing else needs it. */
	if (!file->has_dwarf && elf_cntl(file->elf, ELF_C_FDREAD) == 0) {
		file_close(fd);
		file->fd = -1;
	}
	return file;
}

void elf_file_drop_pages(const struct elf_file *file)
{
	struct mapping mapping = { elf_file_bytes(file), 0 };
	if (file->is_mapped)
		mapping_drop_before(&mapping, mapping.bytes.size);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	if (!file->image)
		mapping_unguard(elf_file_bytes(file));
	elf_end(file->elf);
	if (file->fd >= 0)
		file_close(file->fd);
	free(file->segments.items);
	free(file->stubs.items);
	free(file->image);
	free(file->name);
	free(file->fd_path);
	free(file);
}

const char *elf_file_path(struct elf_file *file)
{
	/* A linker replaces a file, and leaves the open one as it was. */
	if (file->is_on_disk && file_is_same(file_status(file->name), file->status))
		return file->name;
	if (file->fd < 0) {
		file->fd = temporary_open();
		struct output *copy = output_to_temporary(file->fd);
		output_add(copy, elf_file_bytes(file));
		output_close(copy);
	}
	if (!file->fd_path)
		file->fd_path = temporary_path_for_child(file->fd);
	return file->fd_path;
}
