/* The tables of sp-hitches. */
#pragma once

#include "frames/causes/slow_frames.h"
#include "output/table/table_format.h"

struct hitch_layout {
	enum table_format format;
	bool groups;  /* a row for each distinct cause, and not for each cause of each slow frame */
	bool all;     /* the other frames get a row too */
	uint64_t top; /* only the worst so many; 0 for no limit */
};

void write_hitch_table(struct hitches *hitches, struct hitch_layout layout, struct output *output);
