/* Plays the kernel's records, in the order in which they happened, into one segment of a sink. */
#pragma once

#include "input/perf/sampler.h"

struct timeline {
	struct description *description;
	const struct decode_options *options;
	struct sink *sink;
	struct machine machine;
	struct sampler sampler;
	struct sched_reader *sched; /* or NULL */
	struct own_player *own;	    /* for a recording of sp-record; else NULL */
	bool is_played_by_own;	    /* which then makes the whole segment */
	bool has_begun, follows_switches, has_summed_waits;
	uint64_t lost_records, lost_samples;
	uint64_t clock_throttles;
};

/* The timeline must not move afterwards. */
void timeline_init(struct timeline *timeline, struct description *description,
		   const struct decode_options *options, struct sink *sink);

/* Call it when a record has said who the recorder is. */
void timeline_learn_recorder(struct timeline *timeline);

/* False when the record is too short for its type. There must be an event. */
bool timeline_play(struct timeline *timeline, const struct record *record);

/* Hands over all that is left, and ends the segment. */
void timeline_finish(struct timeline *timeline);
void timeline_release(struct timeline *timeline);
