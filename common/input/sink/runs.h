/*
 * The part of a sort that lives in TMPDIR: sorted runs, each a compact stream, and their merge.
 * Moments with equal times keep their order. Empty when zeroed.
 */
#pragma once

#include "input/sink/backlog.h"

struct run {
	int fd;
	unsigned merges; /* how many it has been through */
};

struct runs {
	ARRAY(struct run) list; /* oldest first */
	bool by_beginning;	/* a sample's moment is its beginning, and not its end */
};

/* Empties the backlog, whose ids are those of `dictionary`, into a new run. */
void runs_add(struct runs *runs, struct backlog *backlog, const struct dictionary *dictionary);

/* Takes every run, and leaves `runs` empty. `into` may be reset between two moments. */
struct run_merge *merge_open(struct runs *runs, struct dictionary *into);
/* The moment's stack lasts until the next call. */
bool merge_next(struct run_merge *merge, struct sink_moment *moment);
void merge_close(struct run_merge *merge);
