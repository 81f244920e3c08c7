/*
 * Labels samples with their slice, and divides those that last at the boundaries. A wait's earlier
 * pieces end before the wait does, so to keep the stream in order they are gathered in a pass of
 * their own. Those that fill whole slices are handed on as a repeat.
 */
#pragma once

#include "edit/slice_boundaries.h"
#include "stream/repeat.h"
#include "stream/stage.h"

/* Hands on a sample with the label `slice`. */
void emit_in_slice(struct stage *stage, struct slice_labeller *labeller, struct sample sample,
		   uint64_t slice);

/* Cuts a sample that lasts down to a part. `inner` is the clipper's, for a marker. */
struct sample piece_of(const struct dictionary *dictionary, struct sample whole,
		       const span_list *inner, struct span part);

/* The boundaries are borrowed. */
struct slicer *slicer_create(struct stage *stage, const struct slice_boundaries *boundaries);
/* The first pass, which only a segment with samples that last needs. Rewinds the spool. */
void slicer_gather(struct slicer *slicer, struct segment_spool *spool, struct span span);
/* Takes the spool's clipped samples and timed records in turn. */
void slicer_write(struct slicer *slicer, const struct sample *sample, const span_list *inner);
/* Frees it. */
void slicer_finish(struct slicer *slicer);
