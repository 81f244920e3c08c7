/* What stands in for os/linux/. */
#include "os/host.h"

#include "base/diagnostics.h"
#include "os/file.h"
#include "os/thread.h"

bool host_is(struct text name, struct text kernel_release)
{
	(void)name, (void)kernel_release;
	return false;
}

bool host_inode_generation(int fd, uint32_t *generation)
{
	(void)fd;
	*generation = 0;
	return false;
}

struct text host_vdso(void)
{
	return TEXT("");
}

void host_require_linux(const char *what)
{
	fail("%s needs Linux; record there, and read the result here", what);
}

bool pipe_announce_reader(int fd)
{
	(void)fd;
	return false;
}

bool pipe_has_announced_reader(int fd)
{
	(void)fd;
	return false;
}

void pipe_announce_number(int fd, uint8_t number)
{
	(void)fd;
	(void)number;
}

uint8_t pipe_announced_number(int fd)
{
	(void)fd;
	return 0;
}

void file_widen_pipe(int fd)
{
	(void)fd;
}

void thread_give_way(void)
{
}
