/* Finds the thread with the largest sum. Threads without an id go by their names. */
#pragma once

#include "stream/memo.h"
#include "stream/sample.h"

/* Empty when zeroed. */
struct thread_tally {
	struct string_table threads;
	struct string_table titles; /* by thread: how messages name it */
	struct memo by_context;
	ARRAY(uint64_t) sums;
	ARRAY(int64_t) pids;	       /* by thread */
	struct string_table processes; /* by thread: its process's name, or - */
};

/* A number for the sample's thread, or an asynchronous marker's track, which survives resets of the
 * dictionary. */
uint32_t tally_thread(struct thread_tally *tally, const struct dictionary *dictionary,
		      const struct sample *sample);
void tally_add(struct thread_tally *tally, const struct dictionary *dictionary,
	       const struct sample *sample, uint64_t amount);
/* Of equals, the one seen first. */
uint32_t tally_leader(const struct thread_tally *tally);
/*
 * The thread whose matches make the slices. Of several processes it takes the program that the
 * segment's `meta_info:` names, or else fails with a pattern for each. Of several threads it takes
 * the leader, with a warning.
 */
uint32_t tally_choose(struct thread_tally *tally, struct text meta_info, const char *option,
		      struct text pattern);
/* Leaves it empty. */
void tally_release(struct thread_tally *tally);
