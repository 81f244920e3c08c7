/* Reads the files of /proc. Whatever cannot be read is empty, since any thread may just have ended.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

struct proc_path {
	char text[96];
};

/* "/proc/PID/task/TID/NAME". */
struct proc_path proc_path(int32_t pid, int32_t tid, const char *name);

/* Replace the buffer's content, and return it without a final line break. */
struct text proc_read(struct buffer *into, const char *path);
/* For a file of one line that is read often. `*fd` starts as 0, and is opened at the first call. */
struct text proc_read_again(struct buffer *into, int *fd, int32_t pid, int32_t tid,
			    const char *name);
void proc_close(int fd);

/* A field of a `stat` file, numbered as in proc(5), from the third on. */
struct text proc_stat_field(struct text stat, unsigned number);
enum { STAT_STATE = 3, STAT_PROCESSOR = 39 };
