#include "os/windows/handles.h"

#include <direct.h>
#include <errno.h>
#include <stdio.h>

#include "base/diagnostics.h"
#include "base/memory.h"
#include "os/directory.h"
#include "os/file.h"

enum { LARGEST_TRANSFER = 1 << 30, STATUS_OF_SIGPIPE = 141 };

static uint64_t joined(DWORD high, DWORD low)
{
	return (uint64_t)high << 32 | low;
}

static int64_t unix_seconds(FILETIME time)
{
	const int64_t ticks_per_second = 10000000, seconds_before_1970 = 11644473600;
	return (int64_t)joined(time.dwHighDateTime, time.dwLowDateTime) / ticks_per_second -
	       seconds_before_1970;
}

struct file_status file_status_of(int fd)
{
	DWORD type = GetFileType(handle_of(fd));
	if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR)
		return (struct file_status){ .kind = type == FILE_TYPE_PIPE ? FILE_IS_PIPE
									    : FILE_IS_DEVICE };
	BY_HANDLE_FILE_INFORMATION facts;
	if (!GetFileInformationByHandle(handle_of(fd), &facts)) {
		set_errno();
		return (struct file_status){ 0 };
	}
	bool is_directory = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
	return (struct file_status){ .kind = is_directory ? FILE_IS_DIRECTORY : FILE_IS_REGULAR,
				     .size = joined(facts.nFileSizeHigh, facts.nFileSizeLow),
				     .device = facts.dwVolumeSerialNumber,
				     .inode = joined(facts.nFileIndexHigh, facts.nFileIndexLow),
				     .modified = unix_seconds(facts.ftLastWriteTime) };
}

struct file_status file_status(const char *path)
{
	int fd = open_shared(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
	if (fd < 0)
		return (struct file_status){ 0 };
	struct file_status status = file_status_of(fd);
	file_close(fd);
	return status;
}

bool file_is_readable(const char *path)
{
	int fd = file_open(path);
	return fd >= 0 && file_close(fd);
}

int file_open(const char *path)
{
	return open_shared(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

int file_open_regular(const char *path)
{
	if (!file_is_regular(path))
		return -1;
	int fd = file_open(path);
	if (fd < 0 && errno == EMFILE)
		fail("cannot open %s: too many open files", path);
	return fd;
}

int file_open_to_write(const char *path)
{
	if (file_status(path).kind != FILE_IS_DIRECTORY)
		return open_shared(path, GENERIC_WRITE, OPEN_EXISTING, 0);
	errno = EISDIR;
	return -1;
}

bool file_close(int fd)
{
	return _close(fd) == 0;
}

static bool pipe_is_closed(void)
{
	DWORD error = GetLastError();
	return error == ERROR_BROKEN_PIPE || error == ERROR_NO_DATA ||
	       error == ERROR_PIPE_NOT_CONNECTED;
}

int64_t file_read(int fd, void *into, size_t size)
{
	DWORD got;
	/* On a pipe that is still open, an empty read is only an empty write. */
	while (ReadFile(handle_of(fd), into, (DWORD)MIN(size, LARGEST_TRANSFER), &got, NULL))
		if (got || !size || !PeekNamedPipe(handle_of(fd), NULL, 0, NULL, NULL, NULL))
			return got;
	if (pipe_is_closed())
		return 0;
	set_errno();
	if (file_status_of(fd).kind == FILE_IS_DIRECTORY)
		errno = EISDIR;
	return -1;
}

/* Every read moves the position on Windows, so threads take turns to put it back. */
int64_t file_read_at(int fd, void *into, size_t size, uint64_t offset)
{
	static SRWLOCK turn = SRWLOCK_INIT;
	AcquireSRWLockExclusive(&turn);
	int64_t position = file_position(fd), got = -1;
	if (position >= 0 && file_seek(fd, offset)) {
		got = file_read(fd, into, size);
		file_seek(fd, (uint64_t)position);
	}
	ReleaseSRWLockExclusive(&turn);
	return got;
}

int64_t file_write(int fd, const void *bytes, size_t size)
{
	DWORD written = (DWORD)MIN(size, LARGEST_TRANSFER);
	if (write_if_console(handle_of(fd), bytes, (int)written) ||
	    WriteFile(handle_of(fd), bytes, written, &written, NULL))
		return written;
	if (pipe_is_closed() && !closed_pipes_are_survived())
		_Exit(STATUS_OF_SIGPIPE);
	return set_errno();
}

bool file_seek(int fd, uint64_t offset)
{
	return _lseeki64(fd, (int64_t)offset, SEEK_SET) >= 0;
}

int64_t file_position(int fd)
{
	return GetFileType(handle_of(fd)) == FILE_TYPE_DISK ? _lseeki64(fd, 0, SEEK_CUR) : -1;
}

bool file_read_would_wait(int fd)
{
	DWORD ready;
	return GetFileType(handle_of(fd)) == FILE_TYPE_PIPE &&
	       PeekNamedPipe(handle_of(fd), NULL, 0, NULL, &ready, NULL) && !ready;
}

/* The pipes that shells make cannot be waited for, only asked. */
bool file_await_bytes(int fd, unsigned milliseconds)
{
	ULONGLONG end = GetTickCount64() + milliseconds;
	for (; file_read_would_wait(fd); Sleep(1))
		if (GetTickCount64() >= end)
			return false;
	return true;
}

bool file_reader_has_gone(int fd)
{
	DWORD written;
	return GetFileType(handle_of(fd)) == FILE_TYPE_PIPE &&
	       !WriteFile(handle_of(fd), "", 0, &written, NULL) && pipe_is_closed();
}

bool file_remove(const char *path)
{
	return _unlink(path) == 0;
}

bool file_rename(const char *from, const char *to)
{
	if (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING))
		return true;
	set_errno();
	return false;
}

void file_make_private(const char *path)
{
	(void)path;
}

bool directory_create(const char *path)
{
	return _mkdir(path) == 0;
}

const char *directory_home(void)
{
	const char *home = getenv("HOME"); /* Git Bash sets it */
	return home ? home : getenv("USERPROFILE");
}
