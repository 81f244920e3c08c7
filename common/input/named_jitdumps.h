/* The jitdumps among sp-decode's operands. They hold no samples, but name those of the others. */
#pragma once

#include "cli/options.h"
#include "symbols/jitdump.h"

struct named_jitdump {
	const char *path;
	struct jitdump content;
	bool was_used;
};

/* Empty when zeroed. */
struct named_jitdumps {
	ARRAY(struct named_jitdump) list;
};

/* Reads the regular files that are jitdumps, and removes them from `files`. */
void named_jitdumps_take(struct named_jitdumps *dumps, struct arguments *files,
			 bool allow_truncated);
/* That of the process that knew itself by this id, or NULL. `dumps` may be NULL. */
struct named_jitdump *named_jitdumps_find(struct named_jitdumps *dumps, int32_t pid);
/* Warns of each that named nothing, and frees them. */
void named_jitdumps_finish(struct named_jitdumps *dumps);
