/* What a recording lacks for explaining its frames, and how to record it. */
#pragma once

#include "frames/causes/summary.h"

void list_missing(struct frames_summary *summary, struct hitches *hitches);
