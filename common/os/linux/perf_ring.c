#include "os/perf_ring.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_open(const void *attr, int32_t tid, int cpu, uint64_t *id)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0)
		syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, id);
	return fd;
}

bool perf_redirect(int fd, int ring_fd)
{
	return syscall(SYS_ioctl, fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) == 0;
}

void perf_enable(int fd, bool is_on)
{
	syscall(SYS_ioctl, fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool perf_ring_map(struct perf_ring *ring, int fd, size_t size)
{
	size_t page_size = (size_t)getpagesize();
	char *page = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return false;
	*ring = (struct perf_ring){ page, page + page_size, size };
	return true;
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->page)
		munmap(ring->page, (size_t)getpagesize() + ring->size);
	ring->page = NULL;
}

uint64_t perf_ring_head(const struct perf_ring *ring)
{
	const struct perf_event_mmap_page *page = ring->page;
	return __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
}

void perf_ring_free_until(struct perf_ring *ring, uint64_t position)
{
	struct perf_event_mmap_page *page = ring->page;
	__atomic_store_n(&page->data_tail, position, __ATOMIC_RELEASE);
}
