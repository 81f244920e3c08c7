/* Holds samples past resets of their dictionary, in one of its own. Empty when zeroed. */
#pragma once

#include "stream/importer.h"

struct shelf {
	struct importer in, out;
	ARRAY(struct sample) samples; /* their `frames` are not set */
	ARRAY(size_t) starts;	      /* by sample, in `frames` */
	frame_list frames;
};

/* Returns the sample's index. `dictionary` is the same in every call. */
size_t shelf_put(struct shelf *shelf, struct dictionary *dictionary, const struct sample *sample);
/* In that dictionary again. Its frames last until the next call. */
struct sample shelf_get(struct shelf *shelf, size_t index);
void shelf_clear(struct shelf *shelf);
/* Leaves it empty. */
void shelf_release(struct shelf *shelf);
