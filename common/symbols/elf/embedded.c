#include "symbols/elf/embedded.h"

#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zip.h>

#include "base/output.h"

enum { CHUNK_BYTES = 64 << 10, LIMIT_DEBUGDATA_BYTES = 256 << 20 };
#define LIMIT_APK_MEMBER_BYTES (UINT64_C(4) << 30)

/* A temporary file with the member's bytes, or -1. */
static int unpack_member(zip_file_t *member, const char *path)
{
	int fd = temporary_open();
	struct output *copy = output_to_temporary(fd);
	zip_int64_t size;
	uint64_t total = 0;
	while ((size = zip_fread(member, buffer_reserve(&copy->buffer, CHUNK_BYTES), CHUNK_BYTES)) >
	       0) {
		copy->buffer.size += (size_t)size;
		total += (uint64_t)size;
		if (total > LIMIT_APK_MEMBER_BYTES)
			fail("%s is larger than 4 GiB; unpack it and pass it with --symdir", path);
		output_written(copy);
	}
	output_close(copy);
	if (size == 0)
		return fd;
	warning("cannot unpack %s: %s", path, zip_file_strerror(member));
	close(fd);
	return -1;
}

static zip_t *open_archive(struct text path)
{
	char *name = text_copy(path);
	int fd = open_regular_file(name);
	free(name);
	zip_t *archive = fd < 0 ? NULL : zip_fdopen(fd, 0, NULL);
	if (!archive && fd >= 0)
		close(fd);
	return archive;
}

struct elf_file *elf_file_open_apk_member(const char *path)
{
	const char *separator = strstr(path, APK_SEPARATOR);
	zip_t *archive = separator ? open_archive(text_between(path, separator)) : NULL;
	if (!archive)
		return NULL;
	int fd = -1;
	zip_file_t *member = zip_fopen(archive, separator + strlen(APK_SEPARATOR), 0);
	if (member) {
		fd = unpack_member(member, path);
		zip_fclose(member);
	}
	zip_discard(archive);
	return fd < 0 ? NULL : elf_file_from_fd(fd, path);
}

static bool unpack_xz(struct text packed, struct buffer *out)
{
	lzma_stream stream = { .next_in = (const uint8_t *)packed.at, .avail_in = packed.size };
	lzma_ret status = lzma_stream_decoder(&stream, LIMIT_DEBUGDATA_BYTES, 0);
	while (status == LZMA_OK && out->size < LIMIT_DEBUGDATA_BYTES) {
		stream.next_out = (uint8_t *)buffer_reserve(out, CHUNK_BYTES);
		stream.avail_out = CHUNK_BYTES;
		status = lzma_code(&stream, LZMA_FINISH);
		out->size = stream.total_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

struct elf_file *elf_file_open_debugdata(const struct elf_file *file)
{
	struct text packed = elf_file_section_bytes(file, ".gnu_debugdata");
	struct buffer image = { 0 };
	if (!packed.size)
		return NULL;
	if (unpack_xz(packed, &image))
		return elf_file_from_image(&image, file->name);
	warning("%s: .gnu_debugdata is damaged or too large; its symbols are left out", file->name);
	buffer_release(&image);
	return NULL;
}

struct elf_file *elf_file_open_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return NULL;
	struct buffer image = { 0 };
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	buffer_add(&image, (struct text){ (const char *)header, size });
	return elf_file_from_image(&image, "[vdso]");
}
