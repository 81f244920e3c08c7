#include "os/unpacker.h"

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/diagnostics.h"
#include "base/limits.h"
#include "base/memory.h"

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_RESERVED_FLAGS = 0xe0 };

static const char *const packing_names[] = {
	[PACKING_ZSTD] = "zstd", [PACKING_GZIP] = "gzip", [PACKING_ZLIB] = "zlib"
};

struct unpacker {
	enum packing packing;
	const char *name;
	bool inside_frame, is_done, is_corrupt;
	ZSTD_DCtx *zstd;
	z_stream zlib;
};

enum packing packing_of(struct text start)
{
	/* pzstd begins with a skippable frame. */
	if (text_starts_with(start, "\x28\xb5\x2f\xfd") ||
	    text_starts_with(start, "\x50\x2a\x4d\x18"))
		return PACKING_ZSTD;
	if (text_starts_with(start, "\x1f\x8b\x08") &&
	    !(start.size > 3 && start.at[3] & GZIP_RESERVED_FLAGS))
		return PACKING_GZIP;
	return PACKING_NONE;
}

static void *allocate_for_zlib(void *unused, unsigned count, unsigned size)
{
	(void)unused;
	return allocate(count, size);
}

static void free_for_zlib(void *unused, void *memory)
{
	(void)unused;
	free(memory);
}

struct unpacker *unpacker_create(enum packing packing, const char *name)
{
	struct unpacker *unpacker = NEW(struct unpacker);
	*unpacker = (struct unpacker){
		.packing = packing,
		.name = name,
		.zlib = { .zalloc = allocate_for_zlib, .zfree = free_for_zlib },
	};
	if (packing == PACKING_ZSTD) {
		unpacker->zstd = ZSTD_createDCtx();
		if (!unpacker->zstd)
			fail("out of memory");
		ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, LIMIT_ZSTD_WINDOW_LOG);
	} else if (inflateInit2(&unpacker->zlib,
				packing == PACKING_GZIP ? GZIP_WINDOW_BITS : MAX_WBITS) != Z_OK) {
		fail("cannot start zlib");
	}
	return unpacker;
}

void unpacker_free(struct unpacker *unpacker)
{
	if (unpacker->zstd)
		ZSTD_freeDCtx(unpacker->zstd);
	else
		inflateEnd(&unpacker->zlib);
	free(unpacker);
}

/* Returns the number of bytes written, which is none. */
static size_t stop_at_corruption(struct unpacker *unpacker, const char *reason)
{
	if (unpacker->name)
		fail("%s: corrupt %s data (%s); copy it again, in binary mode", unpacker->name,
		     packing_names[unpacker->packing], reason);
	unpacker->is_done = unpacker->is_corrupt = true;
	return 0;
}

static size_t step_zstd(struct unpacker *unpacker, struct text *packed, char *into, size_t size)
{
	ZSTD_inBuffer in = { packed->at, packed->size, 0 };
	ZSTD_outBuffer out = { into, size, 0 };
	size_t code = ZSTD_decompressStream(unpacker->zstd, &out, &in);
	if (unpacker->name && ZSTD_getErrorCode(code) == ZSTD_error_frameParameter_windowTooLarge)
		fail("%s: its zstd window is past the limit of %d MiB; unpack it with zstd -d "
		     "--long=31",
		     unpacker->name, 1 << (LIMIT_ZSTD_WINDOW_LOG - 20));
	if (ZSTD_isError(code))
		return stop_at_corruption(unpacker, ZSTD_getErrorName(code));
	unpacker->inside_frame = code != 0;
	*packed = text_after(*packed, in.pos);
	return out.pos;
}

static size_t step_zlib(struct unpacker *unpacker, struct text *packed, char *into, size_t size)
{
	/* Block devices pad with zeros, and a shell or an editor may add a newline. */
	if (!unpacker->inside_frame && (!packed->at[0] || strchr("\r\n", packed->at[0]))) {
		*packed = text_after(*packed, 1);
		return 0;
	}
	z_stream *zlib = &unpacker->zlib;
	zlib->next_in = (const Bytef *)packed->at;
	zlib->avail_in = (uInt)MIN(packed->size, UINT_MAX);
	zlib->next_out = (Bytef *)into;
	zlib->avail_out = (uInt)MIN(size, UINT_MAX);
	int code = inflate(zlib, Z_NO_FLUSH);
	if (code != Z_OK && code != Z_STREAM_END && code != Z_BUF_ERROR)
		return stop_at_corruption(unpacker, zlib->msg ? zlib->msg : zError(code));
	*packed = text_between((const char *)zlib->next_in, text_end(*packed));
	size_t written = (size_t)((char *)zlib->next_out - into);
	unpacker->inside_frame = code != Z_STREAM_END;
	unpacker->is_done = !unpacker->inside_frame && unpacker->packing == PACKING_ZLIB;
	if (!unpacker->inside_frame)
		inflateReset(zlib);
	return written;
}

size_t unpacker_run(struct unpacker *unpacker, struct text *packed, char *into, size_t size)
{
	if (unpacker->is_done || (!unpacker->inside_frame && !packed->size))
		return 0;
	size_t written;
	do
		written = (unpacker->zstd ? step_zstd : step_zlib)(unpacker, packed, into, size);
	while (!written && packed->size && !unpacker->is_done);
	return written;
}

bool unpacker_is_done(const struct unpacker *unpacker)
{
	return unpacker->is_done;
}

bool unpacker_is_whole(const struct unpacker *unpacker)
{
	return !unpacker->is_corrupt && !unpacker->inside_frame;
}

void unpacker_finish(const struct unpacker *unpacker, bool allow_truncated)
{
	if (!unpacker->inside_frame)
		return;
	const char *packing = packing_names[unpacker->packing];
	if (!allow_truncated)
		fail("%s: the %s data is cut short; copy it again, or pass --allow-truncated to "
		     "use what is there",
		     unpacker->name, packing);
	warning("%s: the %s data is cut short", unpacker->name, packing);
}
