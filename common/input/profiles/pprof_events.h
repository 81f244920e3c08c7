/* What the sample types and labels of a pprof profile mean in a stream. */
#pragma once

#include "input/profiles/pprof_message.h"
#include "stream/sample.h"

#define NO_COLUMN SIZE_MAX

/* A column is a place in each sample's values. */
struct pprof_event {
	struct text unit;
	size_t weights, counts; /* the second may be NO_COLUMN */
	uint64_t scale;		/* from the unit to a clock's ns, or 1 */
	uint64_t period;	/* the value of one sample, or 0 */
	bool is_wait;
};

struct pprof_events {
	bool is_exported; /* by sp-export */
	struct string_table names;
	ARRAY(struct pprof_event) list; /* by id in `names` */
};

struct pprof_events pprof_events_of(const struct pprof_message *profile);
void pprof_events_release(struct pprof_events *events);

/* Everything but the event, from the labels of a sample. */
struct context pprof_context(const struct pprof_message *profile, const struct pprof_events *events,
			     struct text sample, struct dictionary *dictionary);
