/* Counts the lines of one kind, for a single warning at the end that names the first. */
#pragma once

#include "os/input.h"

struct line_tally {
	uint64_t count, first;
};

/* Counts the line last read. */
static inline void tally_line(struct line_tally *tally, const struct input *input)
{
	if (!tally->count++)
		tally->first = input->line;
}
