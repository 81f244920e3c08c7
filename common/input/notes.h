/* What a perf.data tells the join (join/join.h) beside its stream. Empty when zeroed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* In a pid namespace, samples bear other ids than the kernel's scheduler events. */
struct tid_alias {
	int64_t recorded, traced;
};

struct recording_notes {
	bool has_switch_records; /* so its waits end when they really did */
	ARRAY(struct tid_alias) aliases;
};
