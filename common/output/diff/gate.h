/* sp-diff --fail-above: which rows grew by more than noise and the limits allow. */
#pragma once

#include "output/diff/comparison.h"

/* A limit that was not given is 0, which any growth exceeds. */
struct gate {
	double percent; /* of the base value */
	double milliseconds;
	bool limits_time;
};

/* Each limit is "5%" or a duration; the latter needs a scale. */
struct gate gate_parse(struct arguments limits, bool has_scale);

/* Marks the rows that fail, and returns their number. */
size_t gate_judge(const struct gate *gate, struct comparison *comparison);
/* Names them on standard error, or else says what growth noise could have hidden. */
void gate_report(const struct gate *gate, const struct comparison *comparison);
