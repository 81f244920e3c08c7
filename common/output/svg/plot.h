/* A stage for each picture, to be the delegate of sp-plot. */
#pragma once

#include "stream/stage.h"

struct plot_options {
	const char *by;	   /* what gives the colours; NULL for the first label, or else the file */
	const char *title; /* or NULL */
	uint64_t threads;  /* that get a timeline lane of their own */
	const char *base;  /* the stream that a flame graph is compared with, or NULL */
	bool allow_truncated; /* of the base */
	uint64_t budget;      /* for a frame, in ns; or 0 */
	bool keeps_all;	      /* the markers and counters of other processes, after sp-blame */
};

struct stage *flame_plot_create(struct plot_options options);
struct stage *timeline_plot_create(struct plot_options options);
