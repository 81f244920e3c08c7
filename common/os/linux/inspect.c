#include "os/inspect.h"

#include <dirent.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"

struct system_facts inspect_system(void)
{
	struct system_facts facts = { .cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF),
				      .own_pid = getpid() };
	struct utsname host = { 0 };
	uname(&host);
	memcpy(facts.name, host.nodename, sizeof(facts.name));
	memcpy(facts.release, host.release, sizeof(facts.release));
	memcpy(facts.machine, host.machine, sizeof(facts.machine));
	return facts;
}

void inspect_ids(const char *directory, id_list *ids)
{
	ids->count = 0;
	DIR *entries = opendir(directory);
	if (!entries)
		return;
	uint64_t id;
	for (const struct dirent *entry; (entry = readdir(entries));)
		if (parse_decimal(text_of(entry->d_name), &id))
			ARRAY_PUSH(*ids, (int32_t)id);
	closedir(entries);
}

bool inspect_link(const char *path, struct buffer *out)
{
	ssize_t size = readlink(path, buffer_reserve(out, PATH_MAX), PATH_MAX);
	out->size += (size_t)MAX(size, 0);
	return size > 0;
}

size_t inspect_memory(int32_t tid, uint64_t address, void *into, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec local = { into, size }, remote = { (void *)address, size };
	ssize_t copied = process_vm_readv(tid, &local, 1, &remote, 1, 0);
	return (size_t)MAX(copied, 0);
}

bool inspect_cpu_time(int32_t pid, uint64_t *time)
{
	/* As clock_getcpuclockid() makes it, but without its system call. */
	clockid_t clock = (clockid_t)(~(uint32_t)pid << 3 | 2);
	struct timespec spent;
	if (clock_gettime(clock, &spent) != 0)
		return false;
	*time = (uint64_t)spent.tv_sec * 1000000000 + (uint64_t)spent.tv_nsec;
	return true;
}

static int copy_descriptor(int32_t pid, int fd)
{
	int process = (int)syscall(SYS_pidfd_open, pid, 0);
	if (process < 0)
		return -1;
	int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
	close(process);
	return copy;
}

bool inspect_socket(int32_t pid, int fd, struct buffer *path, int32_t *peer)
{
	struct sockaddr_un address = { 0 };
	struct ucred credentials = { 0 };
	socklen_t size = sizeof(address), credentials_size = sizeof(credentials);
	int copy = copy_descriptor(pid, fd);
	if (copy < 0)
		return false;
	bool is_unix = getpeername(copy, (struct sockaddr *)&address, &size) == 0 &&
		       address.sun_family == AF_UNIX;
	getsockopt(copy, SOL_SOCKET, SO_PEERCRED, &credentials, &credentials_size);
	close(copy);
	if (!is_unix)
		return false;
	const char *name = address.sun_path + !address.sun_path[0]; /* it may be abstract */
	buffer_add(path, (struct text){ name, strnlen(name, sizeof(address.sun_path) - 1) });
	*peer = credentials.pid;
	return true;
}

struct system_call inspect_system_call(int64_t number)
{
#define PLAIN(name) [SYS_##name] = { #name, CALL_ON_NOTHING }
#define ON_FD(name) [SYS_##name] = { #name, CALL_ON_DESCRIPTOR }
	/* clang-format off */
	static const struct system_call calls[] = {
		ON_FD(read), ON_FD(write), ON_FD(pread64), ON_FD(pwrite64), ON_FD(readv),
		ON_FD(writev), ON_FD(preadv), ON_FD(pwritev), ON_FD(preadv2), ON_FD(pwritev2),
		ON_FD(fsync), ON_FD(fdatasync), ON_FD(syncfs), ON_FD(sync_file_range),
		ON_FD(ftruncate), ON_FD(fallocate), ON_FD(flock), ON_FD(fcntl), ON_FD(ioctl),
		ON_FD(getdents64), ON_FD(sendfile), ON_FD(splice), ON_FD(copy_file_range),
		ON_FD(readahead), ON_FD(recvfrom), ON_FD(recvmsg), ON_FD(recvmmsg), ON_FD(sendto),
		ON_FD(sendmsg), ON_FD(sendmmsg), ON_FD(accept), ON_FD(accept4), ON_FD(connect),
		ON_FD(epoll_pwait), ON_FD(io_uring_enter),
		PLAIN(nanosleep), PLAIN(clock_nanosleep), PLAIN(restart_syscall), PLAIN(wait4),
		PLAIN(waitid), PLAIN(openat), PLAIN(close), PLAIN(newfstatat), PLAIN(statx),
		PLAIN(unlinkat), PLAIN(renameat2), PLAIN(mkdirat), PLAIN(mmap), PLAIN(munmap),
		PLAIN(mprotect), PLAIN(madvise), PLAIN(mremap), PLAIN(brk), PLAIN(msync), PLAIN(sync),
		PLAIN(clone), PLAIN(clone3), PLAIN(execve), PLAIN(rt_sigtimedwait),
		PLAIN(rt_sigsuspend), PLAIN(semop), PLAIN(semtimedop), PLAIN(msgrcv),
		PLAIN(io_getevents), PLAIN(sched_setaffinity), PLAIN(membarrier),
		[SYS_futex] = { "futex", CALL_ON_FUTEX },
		[SYS_ppoll] = { "ppoll", CALL_ON_POLL_LIST },
		[SYS_pselect6] = { "pselect6", CALL_ON_SET },
#ifdef SYS_poll
		[SYS_poll] = { "poll", CALL_ON_POLL_LIST },
		[SYS_select] = { "select", CALL_ON_SET },
		ON_FD(epoll_wait), PLAIN(pause), PLAIN(vfork), PLAIN(open), PLAIN(stat),
		PLAIN(unlink), PLAIN(rename), PLAIN(mkdir),
#endif
	};
	/* clang-format on */
	return (uint64_t)number < COUNT_OF(calls) ? calls[number] : (struct system_call){ 0 };
}

bool inspect_is_privileged(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 &&
	       ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
		(status.st_mode & S_ISGID && status.st_gid != getgid()));
}
