/* Means over runs, and how far apart chance alone can put two of them. */
#pragma once

#include <stdint.h>

/* Of one row on one side. Empty when zeroed. */
struct estimate {
	uint64_t runs;
	double mean, squared_deviations;
	/* The runs' own variances, summed; see struct observation. */
	double sampling_variance, lone_variance;
};

struct observation {
	double amount;
	double sampling_variance; /* what sampling adds, and so the least that runs can differ by */
	double lone_variance; /* all that the run shows by itself, for when it is the only one */
};

void estimate_add(struct estimate *estimate, struct observation observation);
/* Adds runs in which the row was zero, until it has this many. */
void estimate_pad(struct estimate *estimate, uint64_t runs);

/* How sure an interval must be. */
struct confidence {
	double risk;   /* that it misses, on either side */
	double normal; /* the standard errors that this takes when the variance is known */
};

/* For an interval that gets this part of a risk of 5%. The parts of several add up (Bonferroni). */
struct confidence confidence_for(double part);

/*
 * Half the width of the interval for the difference of the means: Welch's, but no less than that
 * of sampling noise. A side with one run is taken to vary as the other does.
 */
double margin_of_change(const struct estimate sides[2], struct confidence confidence);
/*
 * Student's margin, which takes both sides to vary alike, as they do when nothing has changed; 0
 * for one run a side. Welch's is too narrow far out in the tail when one side has far fewer runs.
 */
double pooled_margin(const struct estimate sides[2], struct confidence confidence);
