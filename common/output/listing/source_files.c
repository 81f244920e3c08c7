#include "output/listing/source_files.h"

#include "os/file.h"
#include "os/lines.h"

enum { TAB_COLUMNS = 4 };

static void add_expanded(struct buffer *out, struct text line)
{
	size_t column = 0;
	while (line.size) {
		struct text piece = text_take_until(&line, '\t');
		buffer_add(out, piece);
		column += piece.size;
		if (line.size) {
			buffer_printf(out, "%*s", (int)(TAB_COLUMNS - column % TAB_COLUMNS), "");
			column = 0;
		}
	}
}

/* The path comes from a binary, so it may name a device or a pipe. */
static bool read_file(struct source_files *files, const char *path, struct source_file *file)
{
	struct file_status status = file_status(path);
	if (status.kind != FILE_IS_REGULAR || !status.size || status.size > LIMIT_SOURCE_BYTES ||
	    !file_is_readable(path) || strcmp(path, "-") == 0)
		return false;
	struct input *input = input_open(path);
	struct buffer expanded = { 0 };
	for (struct text line; input_read_line(input, &line); expanded.size = 0) {
		add_expanded(&expanded, line);
		ARRAY_PUSH(file->lines, arena_copy(&files->texts, buffer_text(&expanded)));
	}
	buffer_release(&expanded);
	input_close(input);
	return true;
}

static bool read_under_directories(struct source_files *files, struct text path,
				   struct source_file *file)
{
	struct buffer joined = { 0 };
	bool found = false;
	for (; path.size && !found; text_take_until(&path, '/')) {
		for (size_t i = 0; i < files->directories.count && !found; i++) {
			joined.size = 0;
			buffer_printf(&joined, "%s/%.*s", files->directories.items[i],
				      TEXT_ARG(path));
			found = read_file(files, buffer_string(&joined), file);
		}
	}
	buffer_release(&joined);
	return found;
}

const struct source_file *source_files_find(struct source_files *files, struct text path)
{
	uint32_t id = string_table_intern(&files->paths, path);
	if (id == files->files.count) {
		struct source_file file = { 0 };
		file.is_found = read_under_directories(files, path, &file) ||
				read_file(files, string_table_text(&files->paths, id).at, &file);
		ARRAY_PUSH(files->files, file);
	}
	return &files->files.items[id];
}

void source_files_release(struct source_files *files)
{
	for (size_t i = 0; i < files->files.count; i++)
		free(files->files.items[i].lines.items);
	free(files->files.items);
	string_table_release(&files->paths);
	arena_release(&files->texts);
}
