/*
 * Files by path and by descriptor. Paths are UTF-8, bytes are never translated, and no child
 * inherits a descriptor. A call that fails sets errno.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STANDARD_INPUT, STANDARD_OUTPUT, STANDARD_ERROR };

enum file_type {
	FILE_IS_MISSING,
	FILE_IS_REGULAR,
	FILE_IS_DIRECTORY,
	FILE_IS_PIPE,
	FILE_IS_DEVICE
};

struct file_status {
	enum file_type kind; /* FILE_IS_MISSING after any failure */
	uint64_t size;
	uint64_t device, inode;
	int64_t modified; /* in seconds since 1970 */
};

/* It follows symbolic links. */
struct file_status file_status(const char *path);
struct file_status file_status_of(int fd);
bool file_is_readable(const char *path);

static inline bool file_is_regular(const char *path)
{
	return file_status(path).kind == FILE_IS_REGULAR;
}

static inline bool file_is_same(struct file_status a, struct file_status b)
{
	return a.kind != FILE_IS_MISSING && a.kind == b.kind && a.device == b.device &&
	       a.inode == b.inode;
}

/* These return a descriptor, or -1. */
int file_open(const char *path);
/* For a path that came from an input, and so may name a pipe or a device. It never waits. */
int file_open_regular(const char *path);
/* For writing to a device or a pipe. Regular files are made by output_open(). */
int file_open_to_write(const char *path);

/* False when written bytes were lost. */
bool file_close(int fd);

/* These return the bytes moved, or -1. A signal does not interrupt them. */
int64_t file_read(int fd, void *into, size_t size);
/* The descriptor's position stays. Only the file's end makes it return fewer than `size`. */
int64_t file_read_at(int fd, void *into, size_t size, uint64_t offset);
/* A pipe that nobody reads ends the program quietly, with the status of SIGPIPE. */
int64_t file_write(int fd, const void *bytes, size_t size);

bool file_seek(int fd, uint64_t offset);
/* -1 where there is none. */
int64_t file_position(int fd);

bool file_read_would_wait(int fd);
/* False when a read would still wait after that long. */
bool file_await_bytes(int fd, unsigned milliseconds);
/* Whether it is a pipe whose other end was closed. */
bool file_reader_has_gone(int fd);
/* Means fewer switches between stages if it is a pipe, and the system agrees. */
void file_widen_pipe(int fd);

/*
 * A program that reads streams from a pipe may say so, until it closes the pipe, and the program at
 * the other end may ask. Any program in between hides it. Only Linux can tell.
 */
bool pipe_announce_reader(int fd);
bool pipe_has_announced_reader(int fd);
/* The same for one number from 1 to 255. Asking gives 0 while there is none. */
void pipe_announce_number(int fd, uint8_t number);
uint8_t pipe_announced_number(int fd);

bool file_remove(const char *path);
/* Replaces what `to` names. */
bool file_rename(const char *from, const char *to);
/* Keeps other users from a file or directory. On Windows it keeps the rights that it inherited. */
void file_make_private(const char *path);
