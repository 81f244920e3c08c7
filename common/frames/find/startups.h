/* Makes a frame of each launch of an Android app, on the app's main thread. */
#pragma once

#include "frames/find/history.h"
#include "frames/find/roles.h"

/* Empty when zeroed. */
struct startups {
	QUEUE(struct launch) launches; /* that have ended, but not settled */
	history named;		       /* markers that name a package; the value is its id */
	history activities;	       /* the value is the process's index */
	struct string_table packages;
	bool has_numbered; /* launchingActivity#N, which begins earlier than `launching: PACKAGE` */
};

void startups_add(struct startups *startups, const struct marker *marker);
/* Writes those that have settled. Returns when the earliest other may have begun. */
uint64_t startups_advance(struct startups *startups, struct surfaces *surfaces);
void startups_release(struct startups *startups);
