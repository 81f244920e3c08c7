/* Explains one slow frame: its excess, its causes, and the frame that it followed. */
#pragma once

#include "frames/causes/excess.h"
#include "frames/causes/slow_frames.h"

/* Set the first two, and zero the rest. */
struct explainer {
	struct hitches *hitches;
	bool ignores_sleep;

	share_list shares, chosen;
	struct tuple_table choices; /* a detail and its value */
	ARRAY(struct vote) votes;   /* by choice */
};

/* Appends to hitches->slow and hitches->causes. */
void explain_frame(struct explainer *explainer, struct baseline *baseline, uint32_t row);
/* The same, when causes cannot be sought. */
void list_unexplained_frame(struct hitches *hitches, uint32_t row);
void explainer_release(struct explainer *explainer);

/* Without blame, each thread has all of a slice's time. */
static inline bool threads_run_side_by_side(const struct activities *activities)
{
	return activities->has_several_threads && !activities->has_blame;
}
