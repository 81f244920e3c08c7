/* What a perf.data tells the join (join/join.h) beside its stream. */
#pragma once

#include <stdbool.h>

/*
 * In a pid namespace, samples bear other ids than the kernel's scheduler events. The sink of those
 * events then gets this record for each thread, with the fields `recorded` and `traced`.
 */
#define TID_ALIAS_RECORD "tid_alias"

struct recording_notes {
	bool has_switch_records; /* so its waits end when they really did */
};
