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

/* Bytes that no other program has a reason to lock. They are part of the stream format. */
enum { READER_BYTE = 0x73700001, NUMBER_BYTES = 0x73700100 };

static bool lock_byte(int fd, off_t byte)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = byte, .l_len = 1 };
	return fcntl(fd, F_SETLK, &lock) == 0;
}

/* 0 unless a lock there covers exactly one byte. */
static off_t find_locked_byte(int fd, off_t first, off_t count)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = first, .l_len = count };
	bool is_found = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_RDLCK && lock.l_len == 1;
	return is_found ? lock.l_start : 0;
}

bool pipe_announce_reader(int fd)
{
	return lock_byte(fd, READER_BYTE);
}

bool pipe_has_announced_reader(int fd)
{
	return find_locked_byte(fd, READER_BYTE, 1);
}

void pipe_announce_number(int fd, uint8_t number)
{
	lock_byte(fd, NUMBER_BYTES + number);
}

uint8_t pipe_announced_number(int fd)
{
	return (uint8_t)find_locked_byte(fd, NUMBER_BYTES, UINT8_MAX + 1);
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
