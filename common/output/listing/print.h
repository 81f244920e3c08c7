/* Prints listings, for people or as TSV. */
#pragma once

#include "output/listing/rows.h"

struct function_listing {
	const struct hit_table *table;
	const struct event_hits *event;
	const struct function_hits *group;
	const struct listing_rows *rows;
	bool of_source;
};

void print_event_heading(struct output *output, const struct event_hits *event, bool is_first);
void print_listing(struct output *output, const struct function_listing *listing);
/* Accounts for the event's hits outside its first `listed` functions. */
void print_event_remainder(struct output *output, const struct event_hits *event, size_t listed);

void print_tsv_heading(struct output *output);
void print_tsv_listing(struct output *output, const struct function_listing *listing);

static inline double percent_of(struct tally part, struct tally whole)
{
	return whole.weight ? 100.0 * (double)part.weight / (double)whole.weight : 0;
}
