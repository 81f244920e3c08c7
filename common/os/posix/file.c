#include "os/file.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diagnostics.h"
#include "os/directory.h"
#include "os/posix/retry.h"
#include "os/terminal.h"

static enum file_type kind_of(mode_t mode)
{
	if (S_ISREG(mode))
		return FILE_IS_REGULAR;
	if (S_ISDIR(mode))
		return FILE_IS_DIRECTORY;
	return S_ISFIFO(mode) || S_ISSOCK(mode) ? FILE_IS_PIPE : FILE_IS_DEVICE;
}

static struct file_status converted(const struct stat *status)
{
	return (struct file_status){ .kind = kind_of(status->st_mode),
				     .size = (uint64_t)status->st_size,
				     .device = (uint64_t)status->st_dev,
				     .inode = status->st_ino,
				     .modified = status->st_mtime };
}

struct file_status file_status(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 ? converted(&status) : (struct file_status){ 0 };
}

struct file_status file_status_of(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 ? converted(&status) : (struct file_status){ 0 };
}

bool file_is_readable(const char *path)
{
	return access(path, R_OK) == 0;
}

int file_open(const char *path)
{
	return open(path, O_RDONLY | O_CLOEXEC);
}

int file_open_regular(const char *path)
{
	if (!file_is_regular(path))
		return -1;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 && errno == EMFILE)
		fail("cannot open %s: too many open files; raise ulimit -n", path);
	return fd;
}

int file_open_to_write(const char *path)
{
	return open(path, O_WRONLY | O_CLOEXEC);
}

bool file_close(int fd)
{
	return close(fd) == 0;
}

int64_t file_read(int fd, void *into, size_t size)
{
	return RETRY_INTERRUPTED(read(fd, into, size));
}

int64_t file_read_at(int fd, void *into, size_t size, uint64_t offset)
{
	return RETRY_INTERRUPTED(pread(fd, into, size, (off_t)offset));
}

int64_t file_write(int fd, const void *bytes, size_t size)
{
	return RETRY_INTERRUPTED(write(fd, bytes, size));
}

bool file_seek(int fd, uint64_t offset)
{
	return lseek(fd, (off_t)offset, SEEK_SET) >= 0;
}

int64_t file_position(int fd)
{
	return lseek(fd, 0, SEEK_CUR);
}

bool file_read_would_wait(int fd)
{
	return !file_await_bytes(fd, 0);
}

bool file_await_bytes(int fd, unsigned milliseconds)
{
	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, (int)milliseconds) != 0;
}

bool file_reader_has_gone(int fd)
{
	struct pollfd watch = { .fd = fd };
	return poll(&watch, 1, 0) > 0 && (watch.revents & (POLLERR | POLLHUP));
}

bool file_remove(const char *path)
{
	return unlink(path) == 0;
}

bool file_rename(const char *from, const char *to)
{
	return rename(from, to) == 0;
}

void file_make_private(const char *path)
{
	struct stat status;
	if (stat(path, &status) == 0)
		chmod(path, status.st_mode & S_IRWXU);
}

bool directory_create(const char *path)
{
	return mkdir(path, 0777) == 0;
}

const char *directory_home(void)
{
	return getenv("HOME");
}

bool is_terminal(int fd)
{
	return isatty(fd);
}

size_t terminal_columns(int fd)
{
	struct winsize size;
	return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}
