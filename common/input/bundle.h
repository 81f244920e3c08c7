/* The directory that sp-record leaves and sp-decode reads. An index file lists what it holds. */
#pragma once

#include "cli/options.h"

#define BUNDLE_INDEX "sp-record.txt"

/* Its strings are its own. Those that are absent are NULL. */
struct bundle {
	char *recording;
	char *trace, *markers; /* as for sp-decode's options */
	bool sched;
	ARRAY(char *) symdirs;
};

bool is_bundle(const char *directory);

/* The paths are relative to the directory, or absolute. */
void bundle_write(const struct bundle *bundle, const char *directory);
/* Whether the index names this file of the directory. It never fails. */
bool bundle_lists(const char *directory, const char *name);
/* The paths can be opened as they are. A symdir that is gone is left out, with a warning. */
struct bundle bundle_read(const char *directory);

void bundle_release(struct bundle *bundle);
