/* The functions that config.h promises. */
#include <config.h>

static int always_equal(const void *a, const void *b)
{
	(void)a, (void)b;
	return 0;
}

void tdestroy(void *root, void (*release)(void *key))
{
	while (root) {
		void *key = *(void **)root;
		tdelete(key, &root, always_equal);
		release(key);
	}
}

#ifdef __APPLE__
char *elfutils_path_of_fd(int fd)
{
	char path[MAXPATHLEN];
	return fcntl(fd, F_GETPATH, path) == 0 ? strdup(path) : NULL;
}
#endif

#ifdef _WIN32
#include <windows.h>

/* As //?/C:/dir/file, since libdw wants a slash first. */
char *elfutils_path_of_fd(int fd)
{
	char path[4096];
	DWORD size = GetFinalPathNameByHandleA((HANDLE)_get_osfhandle(fd), path, sizeof(path), 0);
	if (!size || size >= sizeof(path))
		return NULL;
	for (char *at = path; (at = strchr(at, '\\'));)
		*at = '/';
	return strdup(path);
}

/* libdw takes C:/x for a relative path, and puts a directory before it. */
int elfutils_open(const char *path)
{
	const char *colon = strrchr(path, ':');
	return _open(colon && colon > path ? colon - 1 : path, O_RDONLY | O_BINARY | O_NOINHERIT);
}

ssize_t pread(int fd, void *into, size_t size, off_t offset)
{
	return _lseeki64(fd, offset, SEEK_SET) < 0
		       ? -1
		       : _read(fd, into, size < INT_MAX ? size : INT_MAX);
}

/* Private mappings from the start of a file, which is all that reading needs. */
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (address || flags != MAP_PRIVATE || offset)
		return MAP_FAILED;
	int writes = protection & PROT_WRITE;
	HANDLE section = CreateFileMappingA((HANDLE)_get_osfhandle(fd), NULL,
					    writes ? PAGE_WRITECOPY : PAGE_READONLY, 0, 0, NULL);
	if (!section)
		return MAP_FAILED;
	void *view = MapViewOfFile(section, writes ? FILE_MAP_COPY : FILE_MAP_READ, 0, 0, size);
	CloseHandle(section);
	return view;
}

int munmap(void *address, size_t size)
{
	(void)size;
	return UnmapViewOfFile(address) ? 0 : -1;
}
#endif
