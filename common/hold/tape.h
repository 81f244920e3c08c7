/* Records of one size, kept in TMPDIR and then read back, in order and as often as needed. */
#pragma once

#include <stdint.h>

#include "os/output.h"

struct tape {
	int fd;
	size_t record_size;
	uint64_t count;
	struct output *output; /* until the first tape_rewind() */
	struct buffer chunk;
	size_t used;   /* of the chunk */
	uint64_t read; /* from the file */
};

struct tape tape_open(size_t record_size);
void tape_write(struct tape *tape, const void *record);
/* Comes before each reading. Nothing may be written afterwards. */
void tape_rewind(struct tape *tape);
/* False at the end. */
bool tape_read(struct tape *tape, void *record);
void tape_close(struct tape *tape);
