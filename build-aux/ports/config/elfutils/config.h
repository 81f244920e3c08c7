/* The configuration of libelf and libdw, and what they expect of glibc. system.c has the code. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define HAVE_ERROR_H 1
#define HAVE_STDATOMIC_H 1
#define FALLTHROUGH __attribute__((fallthrough))
#define dgettext(domain, text) (text)
#define error(status, number, ...) abort()

#define bswap_16 __builtin_bswap16
#define bswap_32 __builtin_bswap32
#define bswap_64 __builtin_bswap64

#undef powerof2 /* it has its own */
#define reallocarray elfutils_reallocarray

/* gnulib's trees are balanced; those of Windows and macOS are not. */
#define tsearch gnulib_tsearch
#define tfind gnulib_tfind
#define tdelete gnulib_tdelete
#define tdestroy elfutils_tdestroy
typedef int key_order(const void *, const void *);
void *tsearch(const void *key, void **root, key_order *compare);
void *tfind(const void *key, void *const *root, key_order *compare);
void *tdelete(const void *key, void **root, key_order *compare);
void tdestroy(void *root, void (*release)(void *key));

#ifndef __linux__
#define htobe64 __builtin_bswap64
#define be64toh __builtin_bswap64

/* libdw asks only about /proc/self/fd/N, to find the files beside the one that it reads. */
#define realpath(path, unused) elfutils_path_of_fd(atoi(strrchr(path, '/') + 1))
char *elfutils_path_of_fd(int fd);
#endif

#ifdef _WIN32
#include "windows_libc.h"
#endif

#include <eu-config.h>

/* Mach-O has no aliases, and these are only the old names of functions. */
#undef strong_alias
#define strong_alias(name, alias)
