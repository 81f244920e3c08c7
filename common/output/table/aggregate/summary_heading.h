/* The line above an event's table, which says what its numbers are parts of. */
#pragma once

#include "output/table/aggregate/summary.h"

void write_summary_heading(const struct summary *summary, value_id event, struct output *output);

/* "1 row", "1,200 rows" */
void add_count(struct buffer *out, uint64_t count, const char *noun);
