/* A timeline's numbers: lanes of threads, each a row of bars that all span the same stretch. */
#pragma once

#include "output/svg/history.h"

enum { BAR_FUNCTIONS = 3 };

struct bar {
	uint64_t total, weight[STYLE_COUNT];
	struct function_weight {
		uint64_t weight;
		uint32_t name;
	} functions[BAR_FUNCTIONS]; /* the heaviest, falling; the rest weigh 0 */
};

struct lane {
	struct thread_total thread; /* the first, with the weight of all */
	size_t threads;
	struct bar *bars;
	unsigned top; /* in the picture */
	double scale; /* the value there */
};

struct bars {
	uint64_t step; /* the slices or ns in a bar */
	size_t count;  /* in a lane */
	ARRAY(struct lane) lanes;
};

/* The busiest `own_lanes` threads get a lane each, and the others share one. */
struct bars bars_build(struct history *history, const struct legend *legend, uint64_t own_lanes);
void bars_release(struct bars *bars);

/* The least of 1, 2, 5, 10, 20… that is at least `value`. */
uint64_t round_step(uint64_t value);
