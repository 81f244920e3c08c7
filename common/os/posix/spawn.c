#include "os/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/posix/retry.h"
#include "os/posix/signals.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares none */

static bool redirect(posix_spawn_file_actions_t *files, const struct child *child)
{
	return !posix_spawn_file_actions_adddup2(files, child->output_fd, STDOUT_FILENO) &&
	       !posix_spawn_file_actions_adddup2(files, child->errors_fd, STDERR_FILENO) &&
	       !posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
}

int spawn_child(struct child *child, const char *const *argv, bool is_shielded)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	if (posix_spawn_file_actions_init(&files) || posix_spawnattr_init(&attributes) ||
	    !redirect(&files, child))
		fail("out of memory");
	if (is_shielded) {
		sigset_t blocked = disturbing_signals();
		posix_spawnattr_setsigmask(&attributes, &blocked);
		posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	}
	signal(SIGCHLD, SIG_DFL); /* were it inherited as ignored, the status would be lost */
	pid_t pid = 0;
	int error = posix_spawnp(&pid, argv[0], &files, &attributes, (char *const *)argv, environ);
	child->process = pid;
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return error;
}

bool spawn_wait(struct child *child)
{
	int status;
	if (RETRY_INTERRUPTED(waitpid((pid_t)child->process, &status, 0)) < 0)
		return false;
	child->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
	child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	return true;
}

bool spawn_is_running(const struct child *child)
{
	siginfo_t info = { 0 };
	return waitid(P_PID, (id_t)child->process, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       !info.si_pid;
}

void spawn_kill(const struct child *child)
{
	kill((pid_t)child->process, SIGKILL);
}
