#include "os/mapping.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* A step is a huge page, which the kernel may map in one piece. */
enum { SMALLEST = 1 << 20, STEP = 2 << 20 };

struct mapping mapping_open(int fd, uint64_t size, const char *name)
{
	/* Under ulimit -v the mapping would take room from the heap. */
	struct rlimit limit;
	if (size < SMALLEST || getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY)
		return (struct mapping){ 0 };
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return (struct mapping){ 0 };
	madvise(bytes, size, MADV_SEQUENTIAL);
	struct mapping mapping = { .bytes = { bytes, size } };
	mapping_guard(mapping.bytes, name);
	return mapping;
}

void mapping_close(struct mapping *mapping)
{
	if (!mapping->bytes.size)
		return;
	mapping_unguard(mapping->bytes);
	munmap((void *)mapping->bytes.at, mapping->bytes.size);
	*mapping = (struct mapping){ 0 };
}

void mapping_drop_before(struct mapping *mapping, uint64_t offset)
{
	uint64_t end = offset - offset % STEP;
	if (end > mapping->bytes.size)
		return;
	if (end > mapping->dropped)
		madvise((char *)mapping->bytes.at + mapping->dropped, end - mapping->dropped,
			MADV_DONTNEED);
	mapping->dropped = end;
}
