/* Lays the summary of a recording's frames out for a terminal. */
#pragma once

#include "frames/causes/summary.h"
#include "os/output.h"

/* `top` limits the causes of each process; 0 gives the default. */
void write_summary_page(const struct frames_summary *summary, uint64_t top, struct output *output);
