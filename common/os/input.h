/*
 * Buffered input from a file or pipe, unpacked when it starts as zstd or gzip. A failed read
 * fails the program. Any call that reads may move the buffer, and so ends earlier views of it.
 */
#pragma once

#include <stdint.h>

#include "os/file.h"
#include "os/output.h"

/* This many zeros follow the buffered bytes. */
enum { INPUT_PADDING = 64 };

struct input {
	const char *name;
	const char *at, *end;  /* buffered and not yet consumed */
	uint64_t line;	       /* lines consumed, so the number of the one last read */
	bool allow_truncated;  /* set it to make cut compressed data a warning */
	struct output *waiter; /* set it to have this flushed before a read that would wait */

	int fd;
	bool owns_fd, ended, spares_interrupt;
	struct file_status at_start;
	char *storage;
	size_t capacity;
	uint64_t end_offset;
	struct unpacker *unpacker; /* or NULL */
	struct input *packed;	   /* what it reads */
	char *own_name;
	struct input *next; /* closed with it: the recordings of an archive follow the archive */
};

/* Standard input for "-". `path` is borrowed. While a pipe is open, see first_interrupt_spare(). */
struct input *input_open(const char *path);
/* Reads from the position of `fd`, which stays open. `name` is borrowed. */
struct input *input_from_fd(int fd, const char *name);
/* The same, but it takes over both. */
struct input *input_adopt(int fd, char *name);
/* Bytes that are borrowed, never move, are never unpacked, and have no padding. */
struct input *input_over(struct text bytes, const char *name);
void input_close(struct input *input);
/* From now on it reads what `other` would have, under its own name. `other` is used up. */
void input_replace(struct input *input, struct input *other);

/* What is not yet consumed is a zlib stream: reads now give its content, with offsets from 0. */
void input_inflate_rest(struct input *input);

/*
 * Fails the program if the file has shrunk or been overwritten since it was opened; it may grow.
 * Reading to the end does this by itself.
 */
void input_check_unchanged(const struct input *input);

/* False unless `path`, or "-", is a regular file. */
bool input_file_size(const char *path, uint64_t *size);

/* Buffers at least one more byte; false at the end. */
bool input_read_more(struct input *input);

static inline struct text input_buffered(const struct input *input)
{
	return text_between(input->at, input->end);
}

/* Everything buffered: at least `size` bytes, unless the input ends first. Check `size` first. */
static inline struct text input_peek(struct input *input, size_t size)
{
	while ((size_t)(input->end - input->at) < size && input_read_more(input))
		continue;
	return input_buffered(input);
}

/* Consumes buffered bytes. */
static inline void input_consume(struct input *input, size_t size)
{
	input->at += size;
}

/* Consumes bytes whether buffered or not; false when the input ends first. */
bool input_skip(struct input *input, uint64_t size);

/* Bytes consumed, after unpacking. */
static inline uint64_t input_offset(const struct input *input)
{
	return input->end_offset - (uint64_t)(input->end - input->at);
}

/*
 * A descriptor whose pread() offsets are those of the unpacked input, for formats that need to
 * seek. A pipe or a compressed file is first copied to TMPDIR. Nothing may have been consumed,
 * nothing may be read afterwards, and input_close() closes it.
 */
int input_seekable(struct input *input);
