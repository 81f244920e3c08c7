/* What stands in for the calls of the recorder on Linux, which refuses to start elsewhere. */
#include "os/host.h"
#include "os/inspect.h"
#include "os/launch.h"
#include "os/perf_ring.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static _Noreturn void refuse(void)
{
	host_require_linux("recording a command or a process");
	abort();
}

struct system_facts inspect_system(void)
{
	refuse();
}

void inspect_ids(const char *directory, id_list *ids)
{
	refuse();
}

bool inspect_link(const char *path, struct buffer *out)
{
	refuse();
}

size_t inspect_memory(int32_t tid, uint64_t address, void *into, size_t size)
{
	refuse();
}

bool inspect_cpu_time(int32_t pid, uint64_t *time)
{
	refuse();
}

bool inspect_socket(int32_t pid, int fd, struct buffer *path, int32_t *peer)
{
	refuse();
}

struct system_call inspect_system_call(int64_t number)
{
	refuse();
}

bool inspect_is_privileged(const char *path)
{
	refuse();
}

struct launch launch_prepare(const char *const *argv, const char *const *variables)
{
	refuse();
}

void launch_allow_many_files(void)
{
	refuse();
}

int launch_start(struct launch *launch)
{
	refuse();
}

void launch_check(struct launch *launch)
{
	refuse();
}

void launch_stop(int32_t pid, bool by_force)
{
	refuse();
}

void *shared_memory_create(const char *name, size_t size, int *fd)
{
	refuse();
}

void shared_memory_release(void *memory, size_t size, int fd)
{
	refuse();
}

int private_file_create(const char *path)
{
	refuse();
}

bool file_cut(int fd, uint64_t size)
{
	refuse();
}

int32_t fork_with_pipe(int *fd)
{
	refuse();
}

int perf_open(const void *attr, int32_t tid, int cpu, uint64_t *id)
{
	refuse();
}

bool perf_redirect(int fd, int ring_fd)
{
	refuse();
}

void perf_enable(int fd, bool is_on)
{
	refuse();
}

bool perf_ring_map(struct perf_ring *ring, int fd, size_t size)
{
	refuse();
}

void perf_ring_unmap(struct perf_ring *ring)
{
	refuse();
}

uint64_t perf_ring_head(const struct perf_ring *ring)
{
	refuse();
}

void perf_ring_free_until(struct perf_ring *ring, uint64_t position)
{
	refuse();
}

bool pipe_has_run_out(int fd)
{
	refuse();
}
