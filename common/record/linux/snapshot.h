/* Looks at a blocked thread from outside: its system call, what that waits on, and its stack. */
#pragma once

#include "record/linux/facts.h"

enum call_state {
	CALL_HIDDEN,  /* the system does not let us see */
	CALL_RUNNING, /* or runnable */
	CALL_BLOCKED,
	CALL_ENDED, /* the thread has exited */
};

struct blocked_call {
	int32_t pid, tid;
	uint64_t time;
	int64_t number; /* -1 outside a system call */
	uint64_t arguments[6], stack_pointer, pc;
};

/* Empty when zeroed. */
struct snapshots {
	struct buffer line, note, link, stack;
	struct buffer socket_link, socket_description; /* of the socket that was last described */
};

/* `call` has the thread's ids, and gets the rest. `fd` is as for proc_read_again(). */
enum call_state snapshot_read_call(struct snapshots *snapshots, int *fd, struct blocked_call *call);
/* Call it at once after that, before the thread goes on. */
void snapshot_take(struct snapshots *snapshots, const struct blocked_call *call,
		   struct buffer *facts);

void snapshots_release(struct snapshots *snapshots);
