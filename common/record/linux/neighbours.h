/* Guesses which outside process keeps a recorded thread from its core, by their CPU times. */
#pragma once

#include "os/inspect.h"

struct neighbour {
	int32_t pid;
	uint64_t cpu_time;
	double usual_share, share; /* of a core: in the long run, and since the reading before */
};

typedef ARRAY(struct neighbour) neighbour_list;

/* Empty when zeroed. */
struct neighbours {
	neighbour_list list, former; /* by pid */
	uint64_t read_at, named_at;
	id_list pids;
	struct buffer name;
};

/* Call it often; now and then it reads how busy each process is. */
void neighbours_follow(struct neighbours *neighbours, uint64_t now);

/* The name of the process that just now is busiest above its usual, or else busiest; or nothing. */
struct text neighbours_busiest(struct neighbours *neighbours,
			       bool (*is_recorded)(const void *context, int32_t pid),
			       const void *context);

void neighbours_release(struct neighbours *neighbours);
