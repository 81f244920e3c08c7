/* Moments that wait in memory to be put in order. Empty when zeroed. */
#pragma once

#include "hold/keeper.h"
#include "input/sink/moment.h"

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
const struct sink_moment *backlog_take(struct backlog *backlog, uint64_t until);

/* As a struct id_holder does. */
size_t backlog_visit(void *owner, struct keeper *keeper, id_rewriter *rewrite);
/* Frees everything and leaves the backlog empty. */
void backlog_release(struct backlog *backlog);

static inline size_t backlog_bytes(const struct backlog *backlog)
{
	return backlog->held.count * sizeof(struct held_moment) +
	       backlog->stacks.count * sizeof(frame_id);
}
