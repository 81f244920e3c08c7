/* What sp-diff prints. */
#pragma once

#include "output/diff/comparison.h"
#include "output/table/table_format.h"

/* `top` limits each event's rows, but never hides one that fails the gate; 0 prints all. */
void write_changes(const struct comparison *comparison, uint64_t top, enum table_format format,
		   struct output *output);
