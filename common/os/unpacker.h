/* Decompresses zstd, gzip and zlib data, a piece at a time. It does no I/O. */
#pragma once

#include "base/text.h"

enum packing { PACKING_NONE, PACKING_ZSTD, PACKING_GZIP, PACKING_ZLIB };

enum { PACKING_MAGIC_SIZE = 4 };

/* Never PACKING_ZLIB, whose two bytes are too few to go by. */
enum packing packing_of(struct text start);

/* `name` is for messages, and is borrowed. Without one, corrupt data only ends the output. */
struct unpacker *unpacker_create(enum packing packing, const char *name);
void unpacker_free(struct unpacker *unpacker);

/*
 * Takes bytes from the front of `packed`, and returns how many it wrote: 0 only when it has taken
 * them all and needs more. Frames or members may follow one another. Fails on corrupt data.
 */
size_t unpacker_run(struct unpacker *unpacker, struct text *packed, char *into, size_t size);

/* A zlib stream stands alone: once it has ended, no more bytes are taken. */
bool unpacker_is_done(const struct unpacker *unpacker);

/* Whether the data so far was sound, and ended with a frame or member. */
bool unpacker_is_whole(const struct unpacker *unpacker);

/* Call it when no bytes are left. Inside a frame or member it fails, or only warns. */
void unpacker_finish(const struct unpacker *unpacker, bool allow_truncated);
