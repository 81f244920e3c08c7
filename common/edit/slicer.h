/*
 * Labels samples with their slice, and divides waits at the boundaries. A wait's earlier pieces end
 * before the wait does, so to keep the stream in order they are gathered in a pass of their own.
 */
#pragma once

#include "edit/slice_boundaries.h"
#include "stream/filter.h"

/* Reads the spool and rewinds it. Takes over the boundaries. */
struct slicer *slicer_create(struct filter *filter, struct spool *spool, struct span span,
			     struct slice_boundaries boundaries);
/* Takes the spool's clipped samples in turn. */
void slicer_write(struct slicer *slicer, const struct sample *sample);
/* Frees it, and returns the number of slices. */
uint64_t slicer_finish(struct slicer *slicer);
