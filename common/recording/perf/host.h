/*
 * Linux perf lists no build ids in pipe mode, and otherwise only those of files with a leaf. A file
 * without one is taken from this host only when it is plainly the very file that was mapped.
 */
#pragma once

#include "recording/perf/description.h"

/* By host name and kernel release. */
bool was_recorded_here(const struct description *description);

/* Whether the file's path leads to the recorded inode, unchanged since the recording. */
bool host_has_file(const struct description *description, const struct file *file);
