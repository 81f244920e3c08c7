/* What a thread was doing, as the field `sched` says. */
#pragma once

#include "stream/dictionary.h"

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_SLEEPING,
	THREAD_UNINTERRUPTIBLE,
	THREAD_STOPPED,
	THREAD_STATES,
};

struct text thread_state_name(enum thread_state state);
/* THREAD_UNKNOWN for any other word. */
enum thread_state thread_state_named(struct text name);

/* Of any sample. An off-CPU one without the field is runnable if preempted, and else sleeping. */
enum thread_state context_state(const struct dictionary *dictionary, const struct context *context);
