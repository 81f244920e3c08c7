/*
 * One thread's share of the weave. Given its pieces and samples in the order in which they begin,
 * it writes each sample under the markers open at its time, or each piece with recorded stacks:
 *
 *	pieces:   |------- running -------|-- sleeping --|- runnable -|- running -|
 *	samples:      a        b          w
 *	out:      |---a----|------b-------|------w-------|-----w------|[not sampled]
 */
#pragma once

#include "input/sink/sink.h"

/* Give a wait this many ns early, since a trace and a recording see a switch at different times. */
enum { WAIT_LEAD = 5000 };

/* What all strands share. Every id is of the sink's dictionary. */
struct loom {
	struct sink *sink;
	struct dictionary *dictionary;
	const char *name; /* of the recording */
	size_t layer_count;
	frame_list stack;
};

/* A sample that owns its stack. It is absent while its depth is 0. */
struct kept_sample {
	struct sample sample;
	frame_list stack;
};

struct piece {
	struct kept_sample kept;
	uint64_t end;
	uint32_t markers; /* how many of its frames */
	bool gives_state;
};

/* Empty when zeroed. */
struct strand {
	bool is_recorded; /* it or its process; to be set by the caller */

	struct piece *pieces; /* by layer: the one that is open */
	uint64_t written_until;
	struct kept_sample latest; /* in the open running piece */

	/* A wait spans all the pieces from a switch-out to the next switch-in. */
	uint64_t wait_begin, wait_end;
	struct kept_sample wait, next_wait;
};

/* Without `gives_state`, only the piece's markers are used. */
void strand_add_piece(struct strand *strand, struct loom *loom, size_t layer,
		      const struct sample *piece, bool gives_state);

/* Where the result is intervals: */
/* False when the thread is not known to run then, so that the sample is of no use. */
bool strand_add_sample(struct strand *strand, struct loom *loom, const struct sample *sample);
void strand_add_wait(struct strand *strand, struct loom *loom, const struct sample *wait);
/* Where it is the recording's samples: */
void strand_mark_sample(struct strand *strand, struct loom *loom, const struct sample *sample);

/* Writes the pieces that end by `time`. */
void strand_advance(struct strand *strand, struct loom *loom, uint64_t time);

void strand_visit(struct strand *strand, const struct loom *loom, struct keeper *keeper,
		  id_rewriter *rewrite);
void strand_release(struct strand *strand, const struct loom *loom);
