/* One line of folded stacks: "root;caller;leaf 12", or with two counts in a differential file. */
#pragma once

#include "base/number.h"

struct folded_count {
	struct text written;
	bool is_whole;	/* and fits in 64 bits */
	uint64_t whole; /* if so */
	double value;
};

/* Removes the last word, if it is a number that is not negative. The rest is trimmed. */
bool take_folded_count(struct text *line, struct folded_count *count);

/* How many decimals the count needs: 0, 3, 6 or 9, which is the most that are kept. */
unsigned folded_decimals(const struct folded_count *count);

static inline bool has_several_frames(struct text line)
{
	return memchr(line.at, ';', line.size) != NULL;
}

/* Blank, a comment, or a known message. A stack may start as those do. */
bool is_folded_noise(struct text line);
