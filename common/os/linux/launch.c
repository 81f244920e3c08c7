#include "os/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diagnostics.h"
#include "os/file.h"
#include "os/posix/retry.h"

enum { READ_END, WRITE_END, STATUS_NOT_RUN = 127 };

static void make_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC) != 0)
		fail("cannot make a pipe: %s; raise ulimit -n", strerror(errno));
}

static pid_t fork_or_fail(void)
{
	signal(SIGCHLD, SIG_DFL); /* were it inherited as ignored, the status would be lost */
	pid_t pid = fork();
	if (pid < 0)
		fail("cannot start a process: %s; raise ulimit -u", strerror(errno));
	return pid;
}

static _Noreturn void run_when_told(const char *const *argv, const char *const *variables, int gate,
				    int errors)
{
	char go;
	if (file_read(gate, &go, 1) != 1)
		_exit(STATUS_NOT_RUN);
	signal(SIGXFSZ, SIG_DFL);
	for (; *variables; variables++)
		putenv((char *)*variables);
	execvp(argv[0], (char *const *)argv);
	int error = errno;
	file_write(errors, &error, sizeof(error));
	_exit(STATUS_NOT_RUN);
}

void launch_allow_many_files(void)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

struct launch launch_prepare(const char *const *argv, const char *const *variables)
{
	int gate[2], errors[2];
	make_pipe(gate);
	make_pipe(errors);
	/* Under Yama only descendants can be watched, and an orphan would cease to be one. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid_t pid = fork_or_fail();
	if (!pid) {
		close(gate[WRITE_END]);
		run_when_told(argv, variables, gate[READ_END], errors[WRITE_END]);
	}
	close(gate[READ_END]);
	close(errors[WRITE_END]);
	return (struct launch){ .pid = pid,
				.gate_fd = gate[WRITE_END],
				.error_fd = errors[READ_END],
				.has_descendants = true };
}

int launch_start(struct launch *launch)
{
	int error = 0;
	file_write(launch->gate_fd, "", 1);
	file_read(launch->error_fd, &error, sizeof(error));
	close(launch->gate_fd);
	close(launch->error_fd);
	return error;
}

void launch_check(struct launch *launch)
{
	int status;
	pid_t pid;
	while ((pid = RETRY_INTERRUPTED(waitpid(-1, &status, WNOHANG))) > 0) {
		if (pid != launch->pid)
			continue;
		launch->has_ended = true;
		launch->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
		launch->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	}
	launch->has_descendants = pid == 0;
}

void launch_stop(int32_t pid, bool by_force)
{
	kill(pid, by_force ? SIGKILL : SIGTERM);
}

void *shared_memory_create(const char *name, size_t size, int *fd)
{
	/* A limit on the size of files holds for this one too. */
	struct rlimit limit;
	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	void *memory = MAP_FAILED;
	*fd = memfd_create(name, MFD_CLOEXEC);
	if (*fd >= 0 && ftruncate(*fd, (off_t)size) == 0)
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (memory == MAP_FAILED)
		fail("cannot share %zu MiB of memory with the command: %s; raise ulimit -f and -v",
		     size >> 20, strerror(errno));
	setrlimit(RLIMIT_FSIZE, &limit);
	return memory;
}

void shared_memory_release(void *memory, size_t size, int fd)
{
	munmap(memory, size);
	close(fd);
}

int private_file_create(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

bool file_cut(int fd, uint64_t size)
{
	return ftruncate(fd, (off_t)size) == 0 && file_seek(fd, size);
}

int32_t fork_with_pipe(int *fd)
{
	int ends[2];
	make_pipe(ends);
	file_widen_pipe(ends[WRITE_END]);
	pid_t pid = fork_or_fail();
	*fd = ends[pid ? READ_END : WRITE_END];
	close(ends[pid ? WRITE_END : READ_END]);
	return pid;
}

bool pipe_has_run_out(int fd)
{
	int waiting = 0;
	return ioctl(fd, FIONREAD, &waiting) == 0 && !waiting;
}
