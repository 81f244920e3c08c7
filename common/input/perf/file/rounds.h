/*
 * Puts Linux perf's records in time order. The recorder copies each CPU's buffer in turn, and marks
 * the end of each such round. A record that comes after round N+1 is later than all of round N,
 * so the end of a round releases everything up to the highest time of the round before.
 */
#pragma once

#include "base/buffer.h"
#include "base/limits.h"
#include "base/memory.h"
#include "input/perf/file/abi.h"

struct held_record {
	uint64_t time;
	struct held_copy *copy;
};

typedef ARRAY(struct held_record) held_records;

/* Empty when zeroed. */
struct rounds {
	held_records held, scratch;
	size_t taken, released; /* both count from the start of `held` */
	uint64_t highest_time, highest_before_round;
	uint64_t lowest_offset; /* at most that of each record that is not yet released */
	struct held_block *filling, *spare;
	size_t blocks_in_use;
};

/*
 * Copies the record, but not a body that lasts. This and the next two may be called only when
 * nothing is left to take.
 */
void rounds_add(struct rounds *rounds, const struct record *record, uint64_t time, bool body_lasts);
void rounds_end_round(struct rounds *rounds);
void rounds_end_input(struct rounds *rounds);

/* The next released record; those of one time keep their order. It lasts until rounds_add(). */
bool rounds_take(struct rounds *rounds, struct record *record);

/* Where the part of the file begins that is still needed, when reading has come to `offset`. */
static inline uint64_t rounds_needed_from(const struct rounds *rounds, uint64_t offset)
{
	return rounds->held.count ? MIN(rounds->lowest_offset, offset) : offset;
}

void rounds_release(struct rounds *rounds);
