/* What only Linux can be asked for. A refusal costs nothing but speed. */
#include <fcntl.h>
#include <sched.h>

#include "os/file.h"
#include "os/thread.h"

enum { PIPE_SIZE = 1 << 20 };

void file_widen_pipe(int fd)
{
	fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
}

/* A lock on a byte that no other program has a reason to lock. It is part of the stream format. */
static struct flock reader_lock(short type)
{
	return (struct flock){
		.l_type = type, .l_whence = SEEK_SET, .l_start = 0x73700001, .l_len = 1
	};
}

bool pipe_announce_reader(int fd)
{
	struct flock lock = reader_lock(F_RDLCK);
	return fcntl(fd, F_SETLK, &lock) == 0;
}

bool pipe_has_announced_reader(int fd)
{
	struct flock lock = reader_lock(F_WRLCK);
	return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_RDLCK &&
	       lock.l_start == reader_lock(F_RDLCK).l_start && lock.l_len == 1;
}

void thread_give_way(void)
{
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){ 0 });
}

size_t processor_count(void)
{
	cpu_set_t allowed;
	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
								    : 1;
}
