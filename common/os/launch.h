/* What the recorder on Linux needs to run a command, and to share with it. Failures set errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct launch {
	int32_t pid;
	int gate_fd, error_fd;
	bool has_ended;
	bool has_descendants; /* itself among them; we adopt the orphans */
	int status, signal;   /* as in struct child */
};

/*
 * Makes the process, which shares our standard streams, and holds it before it runs the program.
 * `variables` are added to its environment. Both lists end with NULL. Call it before any thread
 * starts.
 */
struct launch launch_prepare(const char *const *argv, const char *const *variables);
/* Raises our own limit on open files. Call it after that, so that the command keeps its own. */
void launch_allow_many_files(void);
/* Lets it go. Returns 0 once the program runs, or an errno value. */
int launch_start(struct launch *launch);
/* Brings the last four fields up to date, without waiting. */
void launch_check(struct launch *launch);
/* Asks a process to end, or forces it. */
void launch_stop(int32_t pid, bool by_force);

/* Zeroed memory that another process of this user can map from /proc/OUR_PID/fd/`fd`. */
void *shared_memory_create(const char *name, size_t size, int *fd);
void shared_memory_release(void *memory, size_t size, int fd);

/* A new file that only this user can read, or -1. */
int private_file_create(const char *path);
/* Cuts the file, and moves the descriptor's position to its end. */
bool file_cut(int fd, uint64_t size);

/*
 * Returns in two processes, with a pipe from the new one to the old: 0 and the end to write in the
 * new one, and its pid and the end to read in the old one. os/child.h can wait for it.
 */
int32_t fork_with_pipe(int *fd);
/* Whether a pipe that would not make a read wait is at its end. */
bool pipe_has_run_out(int fd);
