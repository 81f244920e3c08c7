/* What Linux's tracefs offers as it stands. Nothing here mounts it or writes to it. */
#pragma once

#include <stdint.h>

#include "os/output.h"

struct tracefs {
	char *root;	      /* NULL when it is not mounted or cannot be read */
	bool has_markers;     /* they can be read, and nobody else is tracing */
	const char *clock_id; /* perf's name for their clock; NULL for perf's own */

	int pipe;
	struct output *markers;
	uint64_t marker_bytes;
};

/* Warns of what cannot be recorded, with the remedy. */
struct tracefs tracefs_survey(void);

/* `path` is borrowed. Call tracefs_copy() every few ms, since the kernel's buffer may be small. */
void tracefs_start(struct tracefs *tracefs, const char *path);
void tracefs_copy(struct tracefs *tracefs);
/* False when no marker came. */
bool tracefs_stop(struct tracefs *tracefs);

/* Where the markers are read. Release it with free(). */
char *tracefs_pipe_path(const struct tracefs *tracefs);

void tracefs_release(struct tracefs *tracefs);
