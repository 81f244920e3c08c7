/* Frames from the presents that sp-record marks: each lasts from one's return to the next's. */
#pragma once

#include "frames/find/roles.h"
#include "frames/find/surfaces.h"

/* Empty when zeroed. */
struct presents {
	ARRAY(struct presented) surfaces;	    /* by index */
	ARRAY(struct presenting_thread) threads;    /* by index */
	ARRAY(struct presenting_process) processes; /* by index */
};

void presents_add(struct presents *presents, struct surfaces *surfaces, const struct marker *call);
/* When the earliest frame that is not yet written begins, or NO_TIME. */
uint64_t presents_advance(const struct presents *presents, const struct surfaces *surfaces);
/* Writes the unfinished frames of threads that were alive at the end, and frees all. */
void presents_finish(struct presents *presents, struct surfaces *surfaces);
