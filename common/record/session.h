/* One run of sp-record: what is asked for, and what the recorders of both systems share. */
#pragma once

#include "input/bundle.h"
#include "os/child.h"
#include "record/command_line.h"

/* The files in the directory. */
#define RECORDING_FILE "perf.data"
#define TRACE_FILE "trace.atrace"
#define PERFETTO_FILE "trace.pftrace"
#define MARKERS_FILE "markers.txt"

#define UNWINDING_CHOICES "dwarf|fp"
enum unwinding { UNWIND_BY_DWARF, UNWIND_BY_FRAME_POINTERS };

/* What is not given is zero. */
struct record_request {
	const char *directory;
	uint64_t duration, frequency;
	int unwinding;
	struct arguments symdirs;
	bool dry_run;

	struct arguments command;
	uint64_t pid;
	int live_fd; /* see record/live.h */
	const char *app, *serial, *categories;
};

static inline uint64_t record_frequency(const struct record_request *request)
{
	enum { DEFAULT_FREQUENCY = 1000 };
	return request->frequency ? request->frequency : DEFAULT_FREQUENCY;
}

struct session {
	const struct record_request *request;
	char *directory;
	char *unfinished; /* the folder in it that holds the new files until they are whole */
	bool made_directory;
	bool is_cut_short;     /* set it, and the files replace no earlier recording */
	struct output *script; /* of a dry run, which runs nothing; else NULL */
	struct bundle bundle;  /* what has been recorded */
	int status;
};

/* Fails on a request that cannot work, and fills in the defaults. It may be called again. */
void record_request_check(struct record_request *request);

/*
 * Checks the request, and records. Returns EXIT_ERROR when the command failed or the recording is
 * cut short, and else 0. Fails the program when there is no new recording in the directory.
 */
int record_session(struct record_request *request);

/* Each fills in the bundle. Requests to stop must be obeyed when they are called. */
void record_on_linux(struct session *session);
void record_on_android(struct session *session);

/* Where to write a file of the directory, which must be one named above. Release it with free(). */
char *session_path(const struct session *session, const char *name);
/* Writes the command to the dry run's script. */
void session_show(const struct session *session, const struct command_line *command);

/* Appends the start of what an ended child wrote to standard output, or to standard error. */
void add_child_output(struct buffer *out, const struct child *child);
void add_child_errors(struct buffer *out, const struct child *child);
/* The last line that is not blank, where recorders say why they gave up. */
struct text last_line(struct text text);
