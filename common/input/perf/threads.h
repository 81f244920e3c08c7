/* The threads alive at the current point of a recording, with their names and address spaces. */
#pragma once

#include "base/limits.h"
#include "input/perf/code/address_space.h"
#include "input/perf/code/files.h"
#include "stream/dictionary.h"

/* A thread is still sampled on its way out, so this many stay known after their exit. */
enum { LINGERING_THREADS = 256 };

struct thread {
	int32_t pid, tid;
	struct thread *next; /* in its bucket */
	struct address_space *space;
	/* The maps before an exec, to which user addresses belong until execve returns; or NULL. */
	struct address_space *former_space;
	char *name; /* NULL when it was never told */
	bool has_exited;

	/* The last context interned for it. A zeroed watch says that there is none. */
	struct reset_watch context_watch;
	context_id context;
	size_t context_event;
};

/* Set `files` and zero the rest. */
struct threads {
	struct files *files;
	struct map_totals totals;
	struct thread **buckets;
	size_t bucket_count, count;
	int32_t lingering[LINGERING_THREADS];
	size_t exit_count;
};

/* Makes the thread, and its process, when they are new. It lasts until a fork or an exit. */
struct thread *threads_get(struct threads *threads, int32_t pid, int32_t tid);

/* NULL for a new one. */
struct thread *threads_find(struct threads *threads, int32_t pid, int32_t tid);

struct thread_ids {
	int32_t pid, tid;
};

void threads_fork(struct threads *threads, struct thread_ids child, struct thread_ids parent,
		  bool copy_maps);
void threads_exec(struct threads *threads, struct thread *thread);
/* Forgets the thread after LINGERING_THREADS more have gone. */
void threads_exit(struct threads *threads, int32_t tid);
void threads_forget(struct threads *threads, int32_t tid);

void thread_rename(struct thread *thread, struct text name);

void threads_release(struct threads *threads);
