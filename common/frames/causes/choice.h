/* Chooses, among the shares of one slow frame, those that explain it. */
#pragma once

#include "frames/causes/excess.h"

struct cause_search {
	const struct share *shares; /* of one kind, by candidate */
	size_t count;
	uint64_t excess;		  /* that is to be explained */
	const struct activities *threads; /* when they run side by side, or else NULL */
	size_t wanted;
};

/* Each appends up to `wanted` causes, the chief one first. None holds another's time. */
void choose_largest_rows(const struct cause_search *search, share_list *causes);
void choose_deepest_functions(const struct cause_search *search, share_list *causes);
