#include "record/linux/proc.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "os/file.h"

enum { READ_SIZE = 4096 };

struct proc_path proc_path(int32_t pid, int32_t tid, const char *name)
{
	struct proc_path path;
	snprintf(path.text, sizeof(path.text), "/proc/%" PRId32 "/task/%" PRId32 "/%s", pid, tid,
		 name);
	return path;
}

static struct text without_line_break(const struct buffer *buffer)
{
	struct text text = buffer_text(buffer);
	text.size -= text_ends_with(text, "\n");
	return text;
}

struct text proc_read(struct buffer *into, const char *path)
{
	into->size = 0;
	int fd = file_open(path);
	if (fd < 0)
		return TEXT("");
	for (int64_t size; (size = file_read(fd, buffer_reserve(into, READ_SIZE), READ_SIZE)) > 0;)
		into->size += (size_t)size;
	file_close(fd);
	return without_line_break(into);
}

struct text proc_read_again(struct buffer *into, int *fd, int32_t pid, int32_t tid,
			    const char *name)
{
	into->size = 0;
	if (!*fd)
		*fd = file_open(proc_path(pid, tid, name).text);
	int64_t size =
		*fd < 0 ? 0 : file_read_at(*fd, buffer_reserve(into, READ_SIZE), READ_SIZE, 0);
	into->size = (size_t)MAX(size, 0);
	return without_line_break(into);
}

void proc_close(int fd)
{
	if (fd > 0)
		file_close(fd);
}

struct text proc_stat_field(struct text stat, unsigned number)
{
	while (text_find(stat, ")")) /* the name before it may hold anything */
		text_take_until(&stat, ')');
	struct text field = TEXT("");
	for (unsigned at = STAT_STATE; at <= number; at++)
		field = text_take_word(&stat);
	return field;
}
