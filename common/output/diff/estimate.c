#include "output/diff/estimate.h"

#include <math.h>
#include <stddef.h>

/* Welford's method, which loses no digits to large means. */
void estimate_add(struct estimate *estimate, struct observation observation)
{
	double step = observation.amount - estimate->mean;
	estimate->mean += step / (double)++estimate->runs;
	estimate->squared_deviations += step * (observation.amount - estimate->mean);
	estimate->sampling_variance += observation.sampling_variance;
	estimate->lone_variance += observation.lone_variance;
}

void estimate_pad(struct estimate *estimate, uint64_t runs)
{
	if (runs <= estimate->runs)
		return;
	double kept = (double)estimate->runs / (double)runs;
	estimate->squared_deviations +=
		estimate->mean * estimate->mean * kept * (double)(runs - estimate->runs);
	estimate->mean *= kept;
	estimate->runs = runs;
}

struct confidence confidence_for(double part)
{
	double risk = 0.05 * part, low = 0, high = 10;
	while (high - low > 1e-9) {
		double middle = (low + high) / 2;
		if (erfc(middle / M_SQRT2) > risk)
			low = middle;
		else
			high = middle;
	}
	return (struct confidence){ risk, low };
}

/* The continued fraction of the incomplete beta function. It converges fast for a small x. */
static double beta_fraction(double a, double b, double x)
{
	enum { MOST_TERMS = 1000 };
	double upper = 1, lower = 0, value = 1;
	for (int term = 1; term < MOST_TERMS && fabs(upper * lower - 1) > 1e-12; term++) {
		int pair = term / 2;
		double top = term % 2 ? -(a + pair) * (a + b + pair) : pair * (b - pair);
		double part = x * top / ((a + term - 1) * (a + term));
		lower = 1 / (1 + part * lower);
		upper = 1 + part / upper;
		value *= upper * lower;
	}
	return 1 / value;
}

/* Student's t for this confidence, by Newton's method: the tail is convex, so it rises to it. */
static double student_factor(struct confidence confidence, double freedom)
{
	double half = freedom / 2, t = confidence.normal, step;
	double log_beta = lgamma(half) + lgamma(0.5) - lgamma(half + 0.5);
	do {
		double x = freedom / (freedom + t * t);
		double density = exp((half + 0.5) * log(x) - log_beta) / sqrt(freedom);
		double both_tails = density * t / half * beta_fraction(half, 0.5, x);
		step = (both_tails - confidence.risk) / (2 * density);
		t += step;
	} while (step > 1e-5 * t);
	return t;
}

double pooled_margin(const struct estimate sides[2], struct confidence confidence)
{
	double freedom = 0, deviations = 0, weight = 0;
	for (size_t i = 0; i < 2; i++) {
		if (!sides[i].runs)
			continue;
		freedom += (double)sides[i].runs - 1;
		deviations += sides[i].squared_deviations;
		weight += 1 / (double)sides[i].runs;
	}
	return deviations > 0
		       ? student_factor(confidence, freedom) * sqrt(deviations / freedom * weight)
		       : 0;
}

static double welch_margin(const struct estimate sides[2], struct confidence confidence)
{
	double variance = 0, unsureness = 0;
	for (size_t i = 0; i < 2; i++) {
		double runs = (double)sides[i].runs;
		double of_mean = sides[i].squared_deviations / (runs - 1) / runs;
		variance += of_mean;
		unsureness += of_mean * of_mean / (runs - 1);
	}
	return unsureness > 0 ? student_factor(confidence, variance * variance / unsureness) *
					sqrt(variance)
			      : 0;
}

double margin_of_change(const struct estimate sides[2], struct confidence confidence)
{
	if (sides[0].runs < 2 && sides[1].runs < 2)
		return confidence.normal * sqrt(sides[0].lone_variance + sides[1].lone_variance);
	double noise = 0;
	for (size_t i = 0; i < 2; i++)
		if (sides[i].runs)
			noise += sides[i].sampling_variance / pow((double)sides[i].runs, 2);
	double between_runs = sides[0].runs > 1 && sides[1].runs > 1
				      ? welch_margin(sides, confidence)
				      : pooled_margin(sides, confidence);
	return fmax(between_runs, confidence.normal * sqrt(noise));
}
