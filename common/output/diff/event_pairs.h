/* Which event of one side is compared with which of the other, though their names may differ. */
#pragma once

#include "output/diff/side.h"

enum side_index { BASE_SIDE, NEW_SIDE, SIDES };

#define NO_EVENT UINT32_MAX

/*
 * Lists, by each side's events, the twin in the other side or NO_EVENT. The caller frees the lists.
 * Warns of events without a twin, and fails when none has one.
 */
void pair_events(const struct side sides[SIDES], value_id *twins[SIDES]);
