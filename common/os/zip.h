/* Reads zip archives, such as APKs, one member at a time. */
#pragma once

#include <stdint.h>

#include "base/text.h"

#define ZIP_MAGIC "PK\3\4"

struct zip_member {
	struct text name; /* it ends in a NUL, and lasts until the next member */
	uint64_t size;
	bool is_stored; /* uncompressed */
};

/* NULL unless the file is a whole archive. `fd` is borrowed, and its position stays. */
struct zip *zip_open(int fd);
void zip_close(struct zip *zip);

/* Moves on to the next member, or at first to the first. False after the last. */
bool zip_next(struct zip *zip, struct zip_member *member);

/* Each of these starts at the member's beginning. */
/* Where its bytes lie in the archive, or 0 when it is damaged. */
uint64_t zip_member_offset(struct zip *zip);
/* Unpacks at most `size` bytes, and returns how many. */
size_t zip_peek(struct zip *zip, char *into, size_t size);
/* A temporary file with its bytes; or -1, with a warning. `name` is for messages. */
int zip_unpack(struct zip *zip, const char *name);
