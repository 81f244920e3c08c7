/* What the report knows beside its pieces and stacks: threads, frames, causes and charts. */
#pragma once

#include "frames/causes/summary.h"
#include "output/svg/axis.h"
#include "output/svg/packed.h"
#include "output/svg/tracks.h"

/* All of them finished. The axis has no series when the input is not cut into frames. */
struct report_source {
	const struct legend *legend;
	const struct hitches *hitches;
	const struct frames_summary *summary;
	const struct tracks *tracks;
	struct axis axis;
};

/* Appends recording.js's Tables, as JSON. */
void add_report_tables(struct buffer *out, const struct report_source *source);
/* Adds the columns that unpackFrames() of recording.js reads. */
void pack_frames(const struct axis *axis, struct packed *packed);
