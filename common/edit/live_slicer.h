/* --every for an ordered stream whose end is not known yet. */
#pragma once

#include "edit/slicer.h"
#include "hold/sample_list.h"

/* Set `stage`, `begin` and `length`, and zero the rest. */
struct live_slicer {
	struct stage *stage;
	struct slice_labeller labeller;
	uint64_t begin, length;
	struct span slice_span; /* of `slice`, without its end */
	uint64_t slice;
	/* Samples on a boundary: they start a slice, unless the stream ends there. */
	struct sample_list undecided;
};

void live_slicer_write(struct live_slicer *slicer, const struct sample *sample);
/* Returns the number of slices, and frees what it holds. */
uint64_t live_slicer_finish(struct live_slicer *slicer, uint64_t end);
