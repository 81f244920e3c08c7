/* What libelf and libdw use of POSIX, and mingw lacks. */
#pragma once

#define stpcpy(to, from) ((char *)mempcpy(to, from, strlen(from) + 1) - 1)
#define sysconf(page_size) 4096
#define fcntl(fd, get_flags) (_get_osfhandle(fd) == -1 ? -1 : 0)

#define open(path, flags) elfutils_open(path)
int elfutils_open(const char *path);
ssize_t pread(int fd, void *into, size_t size, off_t offset);
ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset); /* never called */

enum { PROT_READ = 1, PROT_WRITE = 2, MAP_SHARED = 1, MAP_PRIVATE = 2 };
#define MAP_FAILED NULL
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);
int munmap(void *address, size_t size);

/* The format of ar. */
#define ARMAG "!<arch>\n"
#define SARMAG 8
#define ARFMAG "`\n"
struct ar_hdr {
	char ar_name[16], ar_date[12], ar_uid[6], ar_gid[6], ar_mode[8], ar_size[10], ar_fmag[2];
};
