/*
 * What the files of this folder share. The manifest in build-aux/ports/windows makes UTF-8 the
 * program's code page, so the narrow functions of Windows take every path and argument as it is.
 */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <io.h>
#include <stdbool.h>
#include <windows.h>
#undef TEXT /* base/text.h has its own, so this header goes first */

static inline HANDLE handle_of(int fd)
{
	return (HANDLE)_get_osfhandle(fd);
}

/* CreateFile(), sharing the file with everyone as Unix does. Returns a descriptor, or -1. */
int open_shared(const char *path, DWORD access, DWORD creation, DWORD flags);

/* With links followed, or NULL. Release it with free(). */
char *final_path_of(int fd);

/* Sets errno from GetLastError(), and returns -1. */
int set_errno(void);

/* False unless it is a console, which then gets the bytes as UTF-8 whatever its code page. */
bool write_if_console(HANDLE handle, const char *bytes, int size);

/* See closed_pipes_survive(). */
bool closed_pipes_are_survived(void);
