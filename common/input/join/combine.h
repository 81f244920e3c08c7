/* Makes one segment of a recording and its aligned traces. */
#pragma once

#include "input/join/parts.h"

/* Empties the queues into `parts->sink`. */
void combine_parts(struct parts *parts);
