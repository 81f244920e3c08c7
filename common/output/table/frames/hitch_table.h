/* The tables of sp-hitches. */
#pragma once

#include "frames/causes/hitches.h"
#include "output/table/table_format.h"

/* A row for each cause of each slow slice, or with `groups` for each distinct cause. */
void write_hitch_table(const struct hitches *hitches, bool groups, enum table_format format,
		       struct output *output);
