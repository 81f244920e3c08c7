/* Each suspect's time in each slice, and how far that exceeds its median over the other slices. */
#pragma once

#include "frames/causes/slice_times.h"

/* A suspect in a slow slice. */
struct charge {
	uint32_t slice, suspect;
	uint32_t party;	 /* the one of its parties with the most excess */
	uint32_t caller; /* the suspect that lay outside it for most of its time, or NO_SUSPECT */
	uint64_t time, typical;
	double depth; /* on average */
};

typedef ARRAY(struct charge) charge_list;

static inline uint64_t charge_excess(const struct charge *charge)
{
	return charge->time - MIN(charge->time, charge->typical);
}

/* What does not fit in memory waits in TMPDIR. */
struct ledger *ledger_create(void);
void ledger_destroy(struct ledger *ledger);

/* `suspects` are outermost first. */
void ledger_add(struct ledger *ledger, uint32_t slice, uint32_t party, const uint32_t *suspects,
		size_t count, uint64_t time);

/*
 * Call it once, when the slow slices are marked. `admits` says, by party, whose time counts. The
 * charges come by slice and then by suspect, and are the caller's to free.
 */
charge_list ledger_settle(struct ledger *ledger, const struct slice_times *times,
			  const bool *admits);
