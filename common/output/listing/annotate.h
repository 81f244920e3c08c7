/* Lists the busiest functions of each event. */
#pragma once

#include "output/listing/hits.h"

#define NO_CONTEXT UINT64_MAX

struct annotate_options {
	uint64_t top;	  /* functions of each event */
	uint64_t context; /* rows kept around each hit, or NO_CONTEXT */
	bool source, tsv;
	const char *objdump; /* or NULL */
	struct arguments source_directories;
};

void annotate(struct output *output, struct hit_table *table,
	      const struct annotate_options *options);
