/* The part of embedded.h that reads APKs and other zip archives. */
#include "os/zip.h"

#include "os/file.h"
#include "symbols/elf/embedded.h"
#include "symbols/elf/zip_layout.h"

enum { PEEK_BYTES = 8 << 10 };

struct zip_file {
	int fd;
	struct zip *zip; /* NULL, with nothing left open, when it is no archive */
};

static struct zip_file open_archive(const char *path)
{
	int fd = file_open_regular(path);
	struct zip_file file = { fd, fd < 0 ? NULL : zip_open(fd) };
	if (fd >= 0 && !file.zip)
		file_close(fd);
	return file;
}

static void close_archive(struct zip_file file)
{
	zip_close(file.zip);
	file_close(file.fd);
}

struct elf_file *elf_file_open_apk_member(const char *path)
{
	const char *separator = strstr(path, APK_SEPARATOR);
	if (!separator)
		return NULL;
	char *archive = text_copy(text_between(path, separator));
	struct zip_file file = open_archive(archive);
	free(archive);
	if (!file.zip)
		return NULL;
	int fd = -1;
	for (struct zip_member member; fd < 0 && zip_next(file.zip, &member);)
		if (text_is(member.name, separator + strlen(APK_SEPARATOR)))
			fd = zip_unpack(file.zip, path);
	close_archive(file);
	return fd < 0 ? NULL : elf_file_from_fd(fd, path);
}

/* Reads just the start, where linkers put the build id. False when it is not an ELF file. */
static bool peek_member(struct zip *zip, struct build_id *id)
{
	struct buffer start = { 0 };
	start.size = zip_peek(zip, buffer_reserve(&start, PEEK_BYTES), PEEK_BYTES);
	bool is_elf = text_starts_with(buffer_text(&start), ELFMAG);
	struct elf_file *file = elf_file_from_image(&start, "");
	*id = file ? file->id : (struct build_id){ 0 };
	elf_file_close(file);
	return is_elf;
}

bool zip_visit_elf_members(const char *path, member_visitor *visit, void *context)
{
	struct zip_file file = open_archive(path);
	if (!file.zip)
		return false;
	struct buffer joined = { 0 };
	for (struct zip_member member; zip_next(file.zip, &member);) {
		struct build_id id;
		joined.size = 0;
		buffer_printf(&joined, "%s" APK_SEPARATOR "%s", path, member.name.at);
		if (peek_member(file.zip, &id))
			visit(context, buffer_string(&joined), id);
	}
	buffer_release(&joined);
	close_archive(file);
	return true;
}

void zip_layout_read(struct zip_layout *layout, const char *path)
{
	struct zip_file file = open_archive(path);
	if (!file.zip)
		return;
	for (struct zip_member member; zip_next(file.zip, &member);) {
		uint64_t offset = member.is_stored ? zip_member_offset(file.zip) : 0;
		if (offset)
			ARRAY_PUSH(layout->members,
				   (struct stored_member){ arena_copy(&layout->arena, member.name),
							   offset, member.size });
	}
	close_archive(file);
}

void zip_layout_release(struct zip_layout *layout)
{
	free(layout->members.items);
	arena_release(&layout->arena);
	*layout = (struct zip_layout){ 0 };
}

const struct stored_member *zip_layout_find(const struct zip_layout *layout, uint64_t offset)
{
	for (size_t i = 0; i < layout->members.count; i++)
		if (offset - layout->members.items[i].offset < layout->members.items[i].size)
			return &layout->members.items[i];
	return NULL;
}
