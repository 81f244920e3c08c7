/* The reorder buffer: moments that wait in memory to be put in order. Empty when zeroed. */
#pragma once

#include "input/sink/sink.h"

/* A sample or a context switch, and its place in time. */
struct sink_moment {
	uint64_t time; /* for a sample, its end; NO_TIME comes last */
	bool is_switch;
	union {
		struct sample sample;
		struct context_switch change;
	};
};

static inline struct sink_moment moment_of_sample(const struct dictionary *dictionary,
						  const struct sample *sample)
{
	uint64_t time = sample->time == NO_TIME ? NO_TIME : sample_end(dictionary, sample);
	return (struct sink_moment){ .time = time, .sample = *sample };
}

static inline struct sink_moment moment_of_switch(struct context_switch change)
{
	return (struct sink_moment){ .time = change.time, .is_switch = true, .change = change };
}

struct held_moment {
	struct sink_moment moment;
	size_t stack_at;
	bool is_older; /* its stack is in older_stacks */
};

typedef ARRAY(struct held_moment) moment_list;

struct backlog {
	moment_list held, spare;
	frame_list stacks, older_stacks;
	size_t taken;
	uint64_t latest;
	bool is_disordered;
};

/* Copies the moment and its stack. */
void backlog_add(struct backlog *backlog, const struct sink_moment *moment);

/*
 * The earliest moment up to `until`, valid until the next call. Go on until it returns NULL, which
 * is when the room is reclaimed.
 */
const struct sink_moment *backlog_take(struct backlog *backlog, const struct dictionary *dictionary,
				       uint64_t until);

/* As a struct id_holder does. */
size_t backlog_visit(void *owner, struct keeper *keeper, id_rewriter *rewrite);
/* Frees everything and leaves the backlog empty. */
void backlog_release(struct backlog *backlog);

static inline size_t backlog_bytes(const struct backlog *backlog)
{
	return backlog->held.count * sizeof(struct held_moment) +
	       backlog->stacks.count * sizeof(frame_id);
}
