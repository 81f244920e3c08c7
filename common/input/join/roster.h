/* The threads and processes of the recording that is being joined. Empty when zeroed. */
#pragma once

#include "stream/dictionary.h"

struct member {
	int64_t tid, pid;
	int64_t traced_tid; /* the same, unless the recording was made in a pid namespace */
	char *name;	    /* the last that it had */
};

struct roster {
	ARRAY(struct member) members;
	struct tuple_table tids; /* by member */
	struct tuple_table traced_tids, pids;
	ARRAY(uint32_t) traced_members; /* by index in `traced_tids` */
};

/* These two return the member's index. */
uint32_t roster_add(struct roster *roster, int64_t tid, int64_t pid, struct text name);
uint32_t roster_index(struct roster *roster, int64_t tid);

/* Comes after the last change to the members, and before the lookups below. */
void roster_close(struct roster *roster);
/* By the tid that traces use; NULL for a thread that was not recorded. */
const struct member *roster_find(struct roster *roster, int64_t traced_tid);
bool roster_has_process(struct roster *roster, int64_t pid);

/* The recording's name for the thread if the trace has none or a shortened one, else `traced`. */
struct text member_name(const struct member *member, struct text traced);

void roster_release(struct roster *roster);
