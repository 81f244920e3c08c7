/* Packs the log's entries as the pieces of recording.js, merging those that must be. */
#pragma once

#include "output/svg/axis.h"
#include "output/svg/packed.h"

/* How coarsely entries with the same stack and situation are merged. Zeroed, none are. */
struct grain {
	uint64_t time;	  /* without frames: the ns of a step */
	size_t frames;	  /* with them: how many in a row pool those that are on time */
	bool merges_slow; /* within each of the others */
};

struct piece_source {
	struct sample_log *log;
	const struct axis *frames; /* NULL unless the samples lie in frames */
	const uint32_t *box_of;	   /* by an entry's node */
	struct grain grain;
};

/* Returns the number of pieces. */
size_t pack_pieces(const struct piece_source *source, struct packed *packed);

/* False when it can be no coarser. */
bool coarsen_grain(struct piece_source *source);
/* Whether a coarser one would show in a chart of the whole recording. */
bool grain_is_coarse(const struct piece_source *source);
/* Appends a sentence that says what was merged, if anything was. */
void add_grain_note(struct buffer *out, const struct piece_source *source);
