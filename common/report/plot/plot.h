/* Each of these reads the filter's whole input and writes one SVG picture to its output. */
#pragma once

#include "stream/filter.h"

struct plot_options {
	const char *by;	   /* what gives the colours; NULL for the first label, or else the file */
	const char *title; /* or NULL */
	uint64_t threads;  /* that get a timeline lane of their own */
};

void plot_flame(struct filter *filter, struct plot_options options);
void plot_timeline(struct filter *filter, struct plot_options options);
