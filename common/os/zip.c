#include "os/zip.h"

#include <minizip/unzip.h>

#include "base/limits.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/output.h"

enum { CACHE_BYTES = 4096, CHUNK_BYTES = 64 << 10, IS_ENCRYPTED = 1 };

struct zip {
	unzFile archive;
	unz_file_info64 member;
	bool has_begun;
	char name[UINT16_MAX + 1];

	/* minizip reads headers byte by byte, through the functions below. */
	int fd;
	uint64_t size, position, cache_offset;
	size_t cached;
	char cache[CACHE_BYTES];
};

static void *open_file(void *zip, const void *unused, int mode)
{
	(void)unused, (void)mode;
	return zip;
}

static size_t read_at(const struct zip *zip, void *into, size_t size)
{
	int64_t got = file_read_at(zip->fd, into, size, zip->position);
	return (size_t)MAX(got, 0);
}

static uLong read_file(void *unused, void *file, void *into, uLong size)
{
	(void)unused;
	struct zip *zip = file;
	if (size >= CACHE_BYTES) {
		size = (uLong)read_at(zip, into, size);
	} else {
		uint64_t skipped = zip->position - zip->cache_offset;
		if (skipped > zip->cached || size > zip->cached - skipped) {
			zip->cached = read_at(zip, zip->cache, CACHE_BYTES);
			zip->cache_offset = zip->position;
			skipped = 0;
		}
		size = (uLong)MIN(size, zip->cached);
		memcpy(into, zip->cache + skipped, size);
	}
	zip->position += size;
	return size;
}

static ZPOS64_T tell_file(void *unused, void *file)
{
	(void)unused;
	return ((const struct zip *)file)->position;
}

static long seek_file(void *unused, void *file, ZPOS64_T offset, int origin)
{
	(void)unused;
	struct zip *zip = file;
	zip->position = offset + (origin == ZLIB_FILEFUNC_SEEK_CUR   ? zip->position
				  : origin == ZLIB_FILEFUNC_SEEK_END ? zip->size
								     : 0);
	return zip->position <= zip->size ? 0 : -1;
}

static int do_nothing(void *unused, void *file)
{
	(void)unused, (void)file;
	return 0;
}

struct zip *zip_open(int fd)
{
	struct zip *zip = NEW(struct zip);
	zip->fd = fd;
	zip->size = file_status_of(fd).size;
	zlib_filefunc64_def functions = { .zopen64_file = open_file,
					  .zread_file = read_file,
					  .ztell64_file = tell_file,
					  .zseek64_file = seek_file,
					  .zclose_file = do_nothing,
					  .zerror_file = do_nothing,
					  .opaque = zip };
	zip->archive = unzOpen2_64("", &functions);
	if (zip->archive)
		return zip;
	free(zip);
	return NULL;
}

void zip_close(struct zip *zip)
{
	unzClose(zip->archive);
	free(zip);
}

bool zip_next(struct zip *zip, struct zip_member *member)
{
	int status =
		zip->has_begun ? unzGoToNextFile(zip->archive) : unzGoToFirstFile(zip->archive);
	zip->has_begun = true;
	if (status != UNZ_OK ||
	    unzGetCurrentFileInfo64(zip->archive, &zip->member, zip->name, sizeof(zip->name), NULL,
				    0, NULL, 0) != UNZ_OK)
		return false;
	bool is_stored = !zip->member.compression_method;
	*member = (struct zip_member){ text_of(zip->name),
				       is_stored ? zip->member.compressed_size
						 : zip->member.uncompressed_size,
				       is_stored };
	return true;
}

static bool open_member(struct zip *zip)
{
	return !(zip->member.flag & IS_ENCRYPTED) &&
	       (!zip->member.compression_method || zip->member.compression_method == Z_DEFLATED) &&
	       unzOpenCurrentFile(zip->archive) == UNZ_OK;
}

uint64_t zip_member_offset(struct zip *zip)
{
	uint64_t offset = open_member(zip) ? unzGetCurrentFileZStreamPos64(zip->archive) : 0;
	unzCloseCurrentFile(zip->archive);
	return offset;
}

size_t zip_peek(struct zip *zip, char *into, size_t size)
{
	int got = open_member(zip) ? unzReadCurrentFile(zip->archive, into, (unsigned)size) : 0;
	unzCloseCurrentFile(zip->archive);
	return (size_t)MAX(got, 0);
}

int zip_unpack(struct zip *zip, const char *name)
{
	if (zip->member.uncompressed_size > LIMIT_ZIP_MEMBER_BYTES)
		fail("%s is larger than the limit of 4 GiB; unpack the archive, and name that",
		     name);
	if (!open_member(zip)) {
		warning("%s is encrypted, damaged or packed by a rare method, and is left out; "
			"unpack the archive, and name that",
			name);
		return -1;
	}
	int fd = temporary_open(), size;
	struct output *copy = output_to_temporary(fd);
	uint64_t left = zip->member.uncompressed_size;
	/* minizip 1.1 misses a Zip64 member's size, and then checks no sum. */
	uLong sum = 0;
	while ((size = unzReadCurrentFile(zip->archive, buffer_reserve(&copy->buffer, CHUNK_BYTES),
					  CHUNK_BYTES)) > 0 &&
	       (uint64_t)size <= left) {
		left -= (uint64_t)size;
		sum = crc32(sum, (const Bytef *)copy->buffer.bytes + copy->buffer.size, (uInt)size);
		copy->buffer.size += (size_t)size;
		output_written(copy);
	}
	output_close(copy);
	unzCloseCurrentFile(zip->archive);
	if (!size && sum == zip->member.crc && file_seek(fd, 0))
		return fd;
	warning("%s is damaged, and is left out; copy the archive again", name);
	file_close(fd);
	return -1;
}
