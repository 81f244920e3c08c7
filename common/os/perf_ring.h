/* Linux's perf events, and the rings that they write. A call that fails sets errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `attr` is a perf_event_attr. Returns a descriptor and gives the event's id, or returns -1. */
int perf_open(const void *attr, int32_t tid, int cpu, uint64_t *id);
/* Has the event write to the ring of another one of its CPU. */
bool perf_redirect(int fd, int ring_fd);
/* Turns the event on or off, in each thread that has inherited it too. */
void perf_enable(int fd, bool is_on);

struct perf_ring {
	void *page;	   /* NULL until it is mapped */
	const char *bytes; /* a position in the ring is an offset in these, modulo `size` */
	size_t size;
};

/* `size` is a power of two, and at least a page. */
bool perf_ring_map(struct perf_ring *ring, int fd, size_t size);
void perf_ring_unmap(struct perf_ring *ring);

/* The position up to which the kernel has written. */
uint64_t perf_ring_head(const struct perf_ring *ring);
/* Lets it overwrite what lies before `position`. */
void perf_ring_free_until(struct perf_ring *ring, uint64_t position);
