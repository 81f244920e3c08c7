/* Runs another program, without a shell, with its output in temporary files. */
#pragma once

#include "os/input.h"

struct child {
	int start_error; /* an errno value when it could not be started, else 0 */
	int status;	 /* -1 when it did not exit */
	int signal;	 /* that killed it, or 0 */
	intptr_t process;
	int output_fd, errors_fd;
	bool is_attached; /* started otherwise, on our standard streams, so there is no output to
			     read */
};

/* Finds argv[0] on PATH; `argv` ends with NULL. */
struct child child_run(const char *const *argv);
/* The same, but nothing sent to our terminal or process group reaches it. */
struct child child_run_shielded(const char *const *argv);
/* The two halves of child_run(), so that several can run at once. */
struct child child_start(const char *const *argv);
struct child child_start_shielded(const char *const *argv);
void child_wait(struct child *child);
/* The same without waiting. Once it has returned true, call neither again. */
bool child_has_ended(struct child *child);
/* It must still be waited for. */
void child_kill(const struct child *child);
void child_release(struct child *child);

bool child_succeeded(const struct child *child);
bool child_was_killed(const struct child *child);

/* What it wrote to standard output, or to standard error. Close it before child_release(). */
struct input *child_output(const struct child *child, const char *name);
struct input *child_errors(const struct child *child, const char *name);

/* Appends how it ended and its first complaint: "exited with status 1: no such file". */
void child_describe(const struct child *child, struct buffer *out);
