#include "os/child.h"

#include <errno.h>

#include "base/memory.h"
#include "os/file.h"
#include "os/spawn.h"

static struct child start(const char *const *argv, bool is_shielded)
{
	struct child child = { .output_fd = temporary_open(), .errors_fd = temporary_open() };
	child.start_error = spawn_child(&child, argv, is_shielded);
	return child;
}

struct child child_start(const char *const *argv)
{
	return start(argv, false);
}

struct child child_start_shielded(const char *const *argv)
{
	return start(argv, true);
}

bool child_has_ended(struct child *child)
{
	if (!child->start_error && spawn_is_running(child))
		return false;
	child_wait(child);
	return true;
}

void child_kill(const struct child *child)
{
	if (!child->start_error)
		spawn_kill(child);
}

void child_wait(struct child *child)
{
	if (!child->start_error && !spawn_wait(child))
		fail("cannot wait for a child process: %s", strerror(errno));
}

struct child child_run(const char *const *argv)
{
	struct child child = start(argv, false);
	child_wait(&child);
	return child;
}

struct child child_run_shielded(const char *const *argv)
{
	struct child child = start(argv, true);
	child_wait(&child);
	return child;
}

void child_release(struct child *child)
{
	if (child->is_attached)
		return;
	file_close(child->output_fd);
	file_close(child->errors_fd);
}

bool child_succeeded(const struct child *child)
{
	return !child->start_error && child->status == 0;
}

bool child_was_killed(const struct child *child)
{
	return child->signal != 0;
}

static struct input *read_from_start(int fd, const char *name)
{
	file_seek(fd, 0);
	return input_from_fd(fd, name);
}

struct input *child_output(const struct child *child, const char *name)
{
	return read_from_start(child->output_fd, name);
}

struct input *child_errors(const struct child *child, const char *name)
{
	return read_from_start(child->errors_fd, name);
}

static void add_first_line(struct buffer *out, int fd)
{
	char start[300];
	int64_t size = file_read_at(fd, start, sizeof(start), 0);
	for (struct text rest = { start, (size_t)MAX(size, 0) }; rest.size;) {
		struct text line = text_trim(text_take_until(&rest, '\n'));
		if (line.size) {
			buffer_printf(out, ": %.*s", TEXT_ARG(line));
			return;
		}
	}
}

void child_describe(const struct child *child, struct buffer *out)
{
	if (child->start_error)
		buffer_printf(out, "cannot be run: %s", strerror(child->start_error));
	else if (child_was_killed(child))
		buffer_printf(out, "was killed by signal %d", child->signal);
	else
		buffer_printf(out, "exited with status %d", child->status);
	if (!child->is_attached)
		add_first_line(out, child->errors_fd);
}
