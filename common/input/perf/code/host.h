/*
 * Linux perf lists no build ids in pipe mode, and otherwise only those of files with a leaf. A file
 * without one is taken from this host only when it is plainly the very file that was mapped.
 */
#pragma once

#include "input/perf/file/description.h"

/* By host name and kernel release. */
bool was_recorded_here(const struct description *description);

/* What the file's path leads to now. */
enum host_file {
	HOST_FILE_UNKNOWN,
	HOST_FILE_SAME,	   /* the recorded inode, unchanged since the recording */
	HOST_FILE_CHANGED, /* on the recorded host, another file or a newer one */
};

enum host_file host_compare_file(const struct description *description, const struct file *file);
