/* Looks at Linux and its processes from outside, beyond what reading a file of /proc gives. */
#pragma once

#include "base/buffer.h"
#include "base/memory.h"

struct system_facts {
	char name[65], release[65], machine[65]; /* as uname gives them */
	int cpu_count;				 /* with those that are off line */
	int32_t own_pid;
};

struct system_facts inspect_system(void);

typedef ARRAY(int32_t) id_list;
/* Replaces `ids` with the names in the directory that are numbers. */
void inspect_ids(const char *directory, id_list *ids);

/* Appends the target of a symbolic link. */
bool inspect_link(const char *path, struct buffer *out);

/* Returns how many bytes could be copied; a mapping's end stops it. */
size_t inspect_memory(int32_t tid, uint64_t address, void *into, size_t size);

/* Of all its threads, in ns. False when it is gone. */
bool inspect_cpu_time(int32_t pid, uint64_t *time);

/* For a Unix socket, appends the path that it is connected to, and gives its peer's pid or 0. */
bool inspect_socket(int32_t pid, int fd, struct buffer *path, int32_t *peer);

/* What a system call's first argument says about its wait. */
enum call_subject {
	CALL_ON_NOTHING,
	CALL_ON_DESCRIPTOR,
	CALL_ON_POLL_LIST,
	CALL_ON_SET,
	CALL_ON_FUTEX
};

struct system_call {
	const char *name; /* NULL for one that seldom waits */
	enum call_subject subject;
};

struct system_call inspect_system_call(int64_t number);

/* Whether a program gains rights from its file, so that it refuses to be watched. */
bool inspect_is_privileged(const char *path);
