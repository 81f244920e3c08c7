/*
 * What one file shows of when the recorded threads ran, in bounded memory. Two files are on one
 * clock when the sightings of the one fall in the running time of the other.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* Later times are ignored, so that a time plus or minus an offset fits in an int64_t. */
#define LATEST_ALIGNED_TIME (INT64_C(1) << 61)

/* From worst to best, for a sighting. */
enum presence { PRESENCE_AWAY, PRESENCE_UNKNOWN, PRESENCE_RUNNING };

/* A thread's presence from this time until its next edge; before the first it is unknown. */
struct edge {
	int64_t time;
	enum presence presence;
};

typedef ARRAY(struct edge) edge_list;

/* A moment at which a thread was on a CPU. */
struct sighting {
	int64_t time;
	uint32_t thread;
	bool is_leaving; /* it was being switched out */
};

/* Empty when zeroed. Threads are indexes among the recorded ones. */
struct evidence {
	ARRAY(edge_list) threads;
	size_t edge_count;
	int64_t first_edge, last_edge;

	ARRAY(struct sighting) sightings; /* spread evenly over those that were offered */
	uint64_t offered, stride;
	int64_t first_sighting, last_sighting;
};

/* Each thread's stretches must come in order. Past a few million, the rest are ignored. */
void evidence_add_stretch(struct evidence *evidence, uint32_t thread, uint64_t begin, uint64_t end,
			  enum presence presence);
/* The same for a file that lists only waits, between which a thread runs. */
void evidence_add_wait(struct evidence *evidence, uint32_t thread, uint64_t begin, uint64_t end);
void evidence_add_sighting(struct evidence *evidence, uint32_t thread, uint64_t time,
			   bool is_leaving);

/* The best presence that the thread has from `begin` to `end`; it may err on the good side. */
enum presence evidence_presence(const struct evidence *evidence, uint32_t thread, int64_t begin,
				int64_t end);
/* The same, but running counts only where it ends in a switch. */
enum presence evidence_leaving(const struct evidence *evidence, uint32_t thread, int64_t begin,
			       int64_t end);

void evidence_release(struct evidence *evidence);
