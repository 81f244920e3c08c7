/* Each of these reads the filter's whole input and writes one format to its output. */
#pragma once

#include "stream/filter.h"

struct folded_options {
	const char *roots; /* sample fields and labels, joined by commas; NULL for the default */
	bool counts_samples;
};

void export_folded(struct filter *filter, struct folded_options options);
void export_pprof(struct filter *filter);
void export_trace(struct filter *filter);
void export_jsonl(struct filter *filter);

/* The frame that ends a wait's stack, in formats that have no other place for the state. */
#define OFF_CPU_FRAME "[off-cpu]"
