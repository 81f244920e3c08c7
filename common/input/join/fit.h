/* How well an offset between two files' clocks fits, and the search for the one that fits best. */
#pragma once

#include "input/join/evidence.h"

/* An offset is what is added to the trace's times to give the recording's. */
struct pairing {
	const struct evidence *seen; /* its sightings are held against */
	const struct evidence *ran;  /* this one's edges */
	bool trace_is_seen;
};

/* Sightings inside and outside their thread's running time; the others cannot be judged. */
struct fit {
	uint64_t inside, outside;
};

/* Both ends included. */
struct offsets {
	int64_t least, most;
};

struct fit fit_at(const struct pairing *pairing, int64_t offset);

/* Those at which the sightings and the edges overlap at all. */
struct offsets overlapping_offsets(const struct pairing *pairing);

/*
 * Finds the neighbouring offsets that fit best among `range`; false when none fits. Its work is
 * bounded, so over hours of a busy trace it may miss the best.
 */
bool find_best_offsets(const struct pairing *pairing, struct offsets range, struct offsets *best);
