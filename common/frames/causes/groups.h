/* Gathers slow frames that have one cause, and tells each group's story. */
#pragma once

#include "frames/causes/summary.h"

/* Fills process->groups and process->lost from these slow frames, which are in order of rows. */
void group_slow_frames(struct process_summary *process, const struct hitches *hitches,
		       row_list rows, struct arena *arena);
