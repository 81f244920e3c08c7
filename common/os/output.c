#include "os/output.h"

#include <errno.h>
#include <zstd.h>

#include "base/memory.h"
#include "base/number.h"
#include "os/file.h"
#include "os/self_feeding.h"
#include "os/terminal.h"

static void open_path(struct output *output, const char *path)
{
	enum file_type kind = file_status(path).kind;
	output->name = path;
	if (strcmp(path, "/dev/stdout") == 0) {
		output->fd = STANDARD_OUTPUT;
	} else if (kind != FILE_IS_MISSING && kind != FILE_IS_REGULAR) {
		output->fd = file_open_to_write(path);
		output->owns_fd = true;
		if (output->fd < 0)
			fail("cannot write %s: %s", path, strerror(errno));
	} else {
		output->pending = pending_file_create(path);
		output->fd = output->pending.fd;
	}
	if (text_ends_with(text_of(path), ".zst")) {
		output->compressor = ZSTD_createCCtx();
		if (!output->compressor)
			fail("out of memory");
		ZSTD_CCtx_setParameter(output->compressor, ZSTD_c_checksumFlag, 1);
	}
}

struct output *output_open(const char *path)
{
	struct output *output = NEW(struct output);
	output->name = "standard output";
	output->fd = STANDARD_OUTPUT;
	if (path && strcmp(path, "-") != 0)
		open_path(output, path);
	if (output->fd == STANDARD_OUTPUT)
		self_feeding_note_standard_output();
	file_widen_pipe(output->fd);
	return output;
}

struct output *output_to_temporary(int fd)
{
	struct output *output = NEW(struct output);
	output->name = temporary_description();
	output->fd = fd;
	return output;
}

static void write_all(struct output *output, struct text bytes)
{
	while (bytes.size) {
		int64_t written = file_write(output->fd, bytes.at, bytes.size);
		if (written < 0)
			fail("cannot write %s: %s", output->name, strerror(errno));
		bytes = text_after(bytes, (size_t)written);
	}
}

static void write_compressed(struct output *output, ZSTD_EndDirective directive)
{
	char chunk[64 << 10];
	ZSTD_inBuffer in = { output->buffer.bytes, output->buffer.size, 0 };
	size_t unwritten;
	do {
		ZSTD_outBuffer out = { chunk, sizeof(chunk), 0 };
		unwritten = ZSTD_compressStream2(output->compressor, &out, &in, directive);
		if (ZSTD_isError(unwritten))
			fail("cannot compress %s: %s", output->name, ZSTD_getErrorName(unwritten));
		write_all(output, (struct text){ chunk, out.pos });
	} while (directive == ZSTD_e_end ? unwritten != 0 : in.pos < in.size);
}

void output_flush(struct output *output)
{
	if (output->compressor)
		write_compressed(output, ZSTD_e_continue);
	else
		write_all(output, buffer_text(&output->buffer));
	output->buffer.size = 0;
}

void output_close(struct output *output)
{
	output_flush(output);
	if (output->compressor)
		write_compressed(output, ZSTD_e_end);
	if (output->pending.path) {
		self_feeding_check_replacement();
		pending_file_commit(&output->pending);
	} else if ((output->owns_fd || output->fd == STANDARD_OUTPUT) && !file_close(output->fd)) {
		fail("cannot write %s: %s", output->name, strerror(errno));
	}
	ZSTD_freeCCtx(output->compressor);
	buffer_release(&output->buffer);
	free(output);
}

void output_add(struct output *output, struct text text)
{
	buffer_add(&output->buffer, text);
	output_written(output);
}

void output_printf(struct output *output, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&output->buffer, format, arguments);
	va_end(arguments);
	output_written(output);
}

bool output_is_terminal(const struct output *output)
{
	return is_terminal(output->fd);
}

bool output_has_colour(const struct output *output)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");
	return output_is_terminal(output) && !(no_colour && *no_colour) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}

size_t output_columns(const struct output *output)
{
	const char *typed = getenv("COLUMNS");
	uint64_t columns;
	if (typed && parse_decimal(text_of(typed), &columns) && columns)
		return MIN(columns, UINT16_MAX);
	return terminal_columns(output->fd);
}
