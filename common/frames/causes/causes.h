/* Chooses, among the charges of one slow slice, those that explain it. */
#pragma once

/* Only the report still reads this. slow_frames.h replaces it. */
#define choose_largest_rows report_choose_largest_rows
#define choose_deepest_functions report_choose_deepest_functions

#include "frames/causes/ledger.h"
#include "frames/causes/parties.h"

struct inquiry {
	const struct charge *charges; /* by suspect */
	size_t count;
	uint64_t excess;	       /* of the slice over the median one */
	const struct parties *threads; /* when they run side by side, or else NULL */
	size_t wanted;
};

/* Each appends up to `wanted` causes, the chief one first. None holds another's time. */
void choose_largest_rows(const struct inquiry *inquiry, charge_list *causes);
void choose_deepest_functions(const struct inquiry *inquiry, charge_list *causes);
