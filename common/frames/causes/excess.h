/* Each candidate's time in a frame, and how far that exceeds its median over typical frames. */
#pragma once

#include "frames/causes/paths.h"

/* The candidate that holds all the time of a kind. It sorts after the others. */
#define WHOLE_KIND (NO_CANDIDATE - 1)

/* A candidate's time of one kind, in one frame. */
struct share {
	uint32_t kind, candidate;
	uint32_t activity; /* the one with the most excess */
	uint32_t caller;   /* what lay outside it for most of its time, or NO_CANDIDATE */
	uint64_t time, typical;
	double depth; /* on average */
};

typedef ARRAY(struct share) share_list;

static inline uint64_t share_excess(const struct share *share)
{
	return share->time - MIN(share->time, share->typical);
}

/* On which cores a thread ran, and how fast. */
struct running {
	uint64_t on_core[CORE_BIG + 1];
	double time_with_clock, cycles; /* the second in kHz times ns */
};

void add_running(struct running *running, const struct circumstances *how, uint64_t time);

/* What some frames typically spend. Set the first four, and zero the rest. */
struct baseline {
	struct paths *paths;
	const bool *admits; /* by activity: whose time counts; NULL for all */
	bool tells_kinds;   /* else every share is of kind 0 */
	bool has_slow_rows; /* so a frame is compared with the median of the others */

	uint64_t length;    /* the median one; 0 without frames */
	uint64_t overslept; /* of the last frame: what its limiter slept beyond the usual */

	share_list explained; /* pieces that hold one of these are left out */

	struct tuple_table keys;
	ARRAY(struct middle) middles;  /* by key */
	ARRAY(struct running) running; /* by the text of a thread's name */
	struct tuple_table sum_index;
	ARRAY(struct sum) sums;
	ARRAY(uint32_t) latest; /* by candidate: its last sum, if that is its own */
};

/* Measures these rows. Call it once. */
void baseline_measure(struct baseline *baseline, const uint32_t *rows, size_t count);
void baseline_release(struct baseline *baseline);

/* Replaces `shares` with those of the row, by kind and then by candidate. */
void find_shares(struct baseline *baseline, uint32_t row, share_list *shares);

/* Whether the piece is a sleep that typical frames take too, to keep their pace. */
bool is_limiter_sleep(struct baseline *baseline, const struct piece *piece);
