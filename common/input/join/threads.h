/* The threads and processes of the recording that is being joined. Empty when zeroed. */
#pragma once

#include "stream/dictionary.h"

struct recorded_thread {
	int64_t tid, pid;
	int64_t traced_tid; /* the same, unless the recording was made in a pid namespace */
	char *name;	    /* the last that it had; NULL while it has no sample */
};

struct recorded_threads {
	ARRAY(struct recorded_thread) list;
	struct tuple_table tids; /* by index in `list` */
	struct tuple_table pids, aliases;
	ARRAY(uint32_t) aliased; /* indexes in `list`, by index in `aliases` */
	uint64_t changes;
	uint64_t first_weight; /* of the first sample that is no wait; set by whoever adds them */
};

/* These two return the thread's index. */
uint32_t recorded_add(struct recorded_threads *threads, int64_t tid, int64_t pid, struct text name);
uint32_t recorded_index(struct recorded_threads *threads, int64_t tid);
/* Takes note of a TID_ALIAS_RECORD (input/notes.h), and returns false for any other. */
bool recorded_note_alias(struct recorded_threads *threads, struct text record);

int64_t recorded_traced_tid(struct recorded_threads *threads, int64_t tid);
/* NULL for a thread that was not recorded. */
const struct recorded_thread *recorded_find(struct recorded_threads *threads, int64_t traced_tid);
bool recorded_has_process(struct recorded_threads *threads, int64_t pid);

/*
 * A trace's context, with what the recording knows better of its `thread`, if any, and its waker. A
 * recorded name replaces a missing or shortened one, or with `always` any.
 */
context_id recorded_complete(struct recorded_threads *threads, const struct recorded_thread *thread,
			     struct dictionary *dictionary, context_id traced, bool always);

void recorded_release(struct recorded_threads *threads);
