#include "os/input.h"

#include <errno.h>

#include "base/memory.h"
#include "os/file.h"
#include "os/self_feeding.h"
#include "os/signals.h"
#include "os/terminal.h"
#include "os/unpacker.h"

/* Small enough that what was read is still in the L2 cache when it is parsed. */
enum { READ_SIZE = 128 << 10 };

void input_check_unchanged(const struct input *input)
{
	struct file_status then = input->at_start, now = file_status_of(input->fd);
	/* The files of /proc have no size, and a new time at every look. */
	if (then.kind != FILE_IS_REGULAR || !then.size || now.size > then.size)
		return;
	if (now.size < then.size || now.modified != then.modified)
		fail("cannot read %s: it %s while it was being read; run this again once nothing "
		     "is writing to it",
		     input->name, now.size < then.size ? "shrank" : "was overwritten");
}

static size_t read_some(struct input *input, char *into, size_t size)
{
	if (input->waiter && file_read_would_wait(input->fd))
		output_flush(input->waiter);
	int64_t got = file_read(input->fd, into, size);
	if (got < 0)
		fail("cannot read %s: %s", input->name, strerror(errno));
	if (!got)
		input_check_unchanged(input);
	return (size_t)got;
}

static size_t unpack_some(struct input *input, char *into, size_t size)
{
	struct input *packed = input->packed;
	packed->waiter = input->waiter;
	packed->allow_truncated = input->allow_truncated;
	do {
		struct text rest = input_buffered(packed);
		size_t got = unpacker_run(input->unpacker, &rest, into, size);
		packed->at = rest.at;
		if (got)
			return got;
	} while (!unpacker_is_done(input->unpacker) && input_read_more(packed));
	unpacker_finish(input->unpacker, input->allow_truncated);
	return 0;
}

static void make_room(struct input *input)
{
	size_t kept = (size_t)(input->end - input->at);
	if (input->at != input->storage)
		memmove(input->storage, input->at, kept);
	if (input->capacity < kept + READ_SIZE + INPUT_PADDING)
		input->storage = array_grow(input->storage, &input->capacity,
					    kept + READ_SIZE + INPUT_PADDING, 1);
	input->at = input->storage;
	input->end = input->storage + kept;
}

bool input_read_more(struct input *input)
{
	if (input->ended)
		return false;
	make_room(input);
	char *into = input->storage + (input->end - input->storage);
	size_t got = input->unpacker ? unpack_some(input, into, READ_SIZE)
				     : read_some(input, into, READ_SIZE);
	memset(into + got, 0, INPUT_PADDING);
	input->end += got;
	input->end_offset += got;
	input->ended = !got;
	return got;
}

static void start_buffer(struct input *input)
{
	input->capacity = 2 * (size_t)READ_SIZE;
	input->at = input->end = input->storage = reallocate(NULL, input->capacity, 1);
	memset(input->storage, 0, INPUT_PADDING);
}

/* Moves what the input was to `packed`, which it then unpacks. */
static void start_unpacking(struct input *input, enum packing packing)
{
	struct input *packed = NEW(struct input);
	*packed = *input;
	packed->owns_fd = packed->spares_interrupt = false;
	packed->own_name = NULL;
	packed->next = NULL;
	input->packed = packed;
	input->unpacker = unpacker_create(packing, input->name);
	input->ended = false;
	input->end_offset = 0;
	start_buffer(input);
}

void input_inflate_rest(struct input *input)
{
	start_unpacking(input, PACKING_ZLIB);
}

struct input *input_from_fd(int fd, const char *name)
{
	struct input *input = NEW(struct input);
	input->name = name;
	input->fd = fd;
	input->at_start = file_status_of(fd);
	start_buffer(input);
	enum packing packing = packing_of(input_peek(input, PACKING_MAGIC_SIZE));
	if (packing != PACKING_NONE)
		start_unpacking(input, packing);
	return input;
}

struct input *input_adopt(int fd, char *name)
{
	struct input *input = input_from_fd(fd, name);
	input->owns_fd = true;
	input->own_name = name;
	return input;
}

struct input *input_over(struct text bytes, const char *name)
{
	struct input *input = NEW(struct input);
	*input = (struct input){ .name = name,
				 .at = bytes.at,
				 .end = text_end(bytes),
				 .fd = -1,
				 .ended = true,
				 .end_offset = bytes.size };
	return input;
}

static struct input *begin_reading(int fd, const char *name)
{
	struct file_status status = file_status_of(fd);
	self_feeding_note_input(status, name);
	if (status.kind == FILE_IS_PIPE)
		first_interrupt_spare();
	struct input *input = input_from_fd(fd, name);
	input->spares_interrupt = status.kind == FILE_IS_PIPE;
	return input;
}

struct input *input_open(const char *path)
{
	if (strcmp(path, "-") == 0) {
		if (is_terminal(STANDARD_INPUT))
			fail("standard input is a terminal; name a file or pipe one in (see "
			     "--help)");
		return begin_reading(STANDARD_INPUT, "standard input");
	}
	int fd = file_open(path);
	if (fd < 0)
		fail("cannot open %s: %s", path, strerror(errno));
	struct input *input = begin_reading(fd, path);
	input->owns_fd = true;
	return input;
}

bool input_file_size(const char *path, uint64_t *size)
{
	struct file_status status =
		strcmp(path, "-") == 0 ? file_status_of(STANDARD_INPUT) : file_status(path);
	*size = status.size;
	return status.kind == FILE_IS_REGULAR;
}

void input_close(struct input *input)
{
	if (input->owns_fd)
		file_close(input->fd);
	if (input->spares_interrupt)
		first_interrupt_obey();
	if (input->unpacker) {
		unpacker_free(input->unpacker);
		input_close(input->packed);
	}
	if (input->next)
		input_close(input->next);
	free(input->own_name);
	free(input->storage);
	free(input);
}

void input_replace(struct input *input, struct input *other)
{
	struct input old = *input;
	*input = *other;
	input->name = old.name;
	input->waiter = old.waiter;
	*other = old;
	input_close(other);
}

bool input_skip(struct input *input, uint64_t size)
{
	while (size) {
		size_t step = MIN(size, input_peek(input, 1).size);
		if (!step)
			return false;
		input_consume(input, step);
		size -= step;
	}
	return true;
}

int input_seekable(struct input *input)
{
	if (!input->unpacker && file_status_of(input->fd).kind == FILE_IS_REGULAR &&
	    (uint64_t)file_position(input->fd) == input->end_offset)
		return input->fd;
	int fd = temporary_open();
	struct output *copy = output_to_temporary(fd);
	for (struct text bytes; (bytes = input_peek(input, 1)).size;
	     input_consume(input, bytes.size))
		output_add(copy, bytes);
	output_close(copy);
	if (input->owns_fd)
		file_close(input->fd);
	input->fd = fd;
	input->at_start = file_status_of(fd);
	input->owns_fd = true;
	return fd;
}
