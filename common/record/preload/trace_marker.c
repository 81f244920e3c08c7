/*
 * Takes what a program writes to the kernel's trace_marker. Where it may not open that file, it
 * gets /dev/null in its place.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/preload/preload.h"

#define STAND_IN "/dev/null"

/* By descriptor: the inode that it was opened on, or 0. It may have been closed since. */
static _Atomic ino_t marker_inodes[1024];

DECLARE_NEXT(openat)
DECLARE_NEXT(open)
DECLARE_NEXT(open64)
DECLARE_NEXT(openat64)
DECLARE_NEXT(fopen)
DECLARE_NEXT(fopen64)
DECLARE_NEXT(write)

static bool is_trace_marker(const char *path)
{
	const char *volatile unchecked = path; /* the headers promise that it is not NULL */
	return channel && unchecked && *path == '/' &&
	       (strcmp(path, "/sys/kernel/tracing/trace_marker") == 0 ||
		strcmp(path, "/sys/kernel/debug/tracing/trace_marker") == 0);
}

static _Atomic ino_t *inode_of(int fd)
{
	return (size_t)fd < sizeof(marker_inodes) / sizeof(*marker_inodes) ? &marker_inodes[fd]
									   : NULL;
}

__attribute__((noinline)) static int open_marker(const char *path, int flags, mode_t mode)
{
	int fd = next_open()(path, flags, mode);
	if (fd < 0)
		fd = next_open()(STAND_IN, flags, mode);
	struct stat status;
	if (inode_of(fd) && fstat(fd, &status) == 0)
		*inode_of(fd) = status.st_ino;
	return fd;
}

__attribute__((noinline)) static void note_write(int fd, const void *bytes, size_t size)
{
	int saved_errno = errno;
	struct stat status;
	if (fstat(fd, &status) == 0 && status.st_ino == *inode_of(fd))
		post_text(MESSAGE_MARKER, 0, bytes, size);
	else
		*inode_of(fd) = 0;
	errno = saved_errno;
}

EXPORTED ssize_t write(int fd, const void *buf, size_t n)
{
	/* Only markers are taken, in case the descriptor is now another /dev/null. */
	if (inode_of(fd) && *inode_of(fd) && n && (n == 1 || strchr("|\n", ((const char *)buf)[1])))
		note_write(fd, buf, n);
	return next_write()(fd, buf, n);
}

/* The mode is passed on whether it was given or not, which both machines allow. */
#define HOOK_OPEN(name)                                                          \
	EXPORTED int pass_##name(const char *, int, mode_t) __asm__(#name);      \
	int pass_##name(const char *path, int flags, mode_t mode)                \
	{                                                                        \
		return is_trace_marker(path) ? open_marker(path, flags, mode)    \
					     : next_##name()(path, flags, mode); \
	}
#define HOOK_OPENAT(name)                                                                   \
	EXPORTED int pass_##name(int, const char *, int, mode_t) __asm__(#name);            \
	int pass_##name(int directory, const char *path, int flags, mode_t mode)            \
	{                                                                                   \
		return is_trace_marker(path) ? open_marker(path, flags, mode)               \
					     : next_##name()(directory, path, flags, mode); \
	}
HOOK_OPEN(open)
HOOK_OPEN(open64)
HOOK_OPENAT(openat)
HOOK_OPENAT(openat64)

static ssize_t write_stream(void *cookie, const char *bytes, size_t size)
{
	return write((int)(intptr_t)cookie, bytes, size);
}

static int close_stream(void *cookie)
{
	return close((int)(intptr_t)cookie);
}

/* An ordinary stream would write from within the C library, unseen. */
static FILE *open_marker_stream(const char *path, const char *mode)
{
	int fd = open_marker(path, O_WRONLY | (strchr(mode, 'e') ? O_CLOEXEC : 0), 0);
	cookie_io_functions_t functions = { .write = write_stream, .close = close_stream };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	FILE *stream = fd < 0 ? NULL : fopencookie((void *)(intptr_t)fd, "w", functions);
	if (stream)
		stream->_fileno = fd; /* C++'s streams write to fileno() */
	return stream;
}

EXPORTED FILE *fopen(const char *filename, const char *modes)
{
	return is_trace_marker(filename) ? open_marker_stream(filename, modes)
					 : next_fopen()(filename, modes);
}

EXPORTED FILE *fopen64(const char *filename, const char *modes)
{
	return is_trace_marker(filename) ? open_marker_stream(filename, modes)
					 : next_fopen64()(filename, modes);
}
