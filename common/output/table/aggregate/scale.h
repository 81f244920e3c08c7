/* --frames, --frame-time and --scale-to: from weight to an amount per frame. */
#pragma once

#include "output/table/aggregate/ranking.h"

enum scale_kind { SCALE_NONE, SCALE_FRAMES, SCALE_FRAME_TIME, SCALE_TO };

/* The options as typed; at most one may be given. */
struct scale_settings {
	const char *frames, *frame_time, *scale_to;
};

struct scale {
	enum scale_kind kind;
	double frames;	   /* of --frames; 0 for auto */
	uint64_t duration; /* of a frame, in ns */
};

struct scale scale_parse(const struct scale_settings *settings);
/* From "A,B", or from one value for both. */
void scale_parse_pair(const struct scale_settings *settings, struct scale pair[2]);

/* At the end of the input: fails when the scale makes no sense for it. */
void scale_check(const struct scale *scale, const struct grouping *grouping);

/* Whether amounts per frame of this event are milliseconds, rather than weight. */
bool scale_gives_time(const struct scale *scale, const struct grouping *grouping, value_id event);
/* In these segments; not under SCALE_TO. --frames counts each input's when `input` is a key. */
double scale_frames(const struct scale *scale, const struct grouping *grouping,
		    const struct extent *extent);
/* Some weight of this line, per frame. */
double scale_apply(const struct scale *scale, struct grouping *grouping, const struct line *line,
		   double weight);
/* Warns when --frame-time counts fewer frames than sp-window --during has kept slices. */
void scale_warn_of_slices(const struct scale *scale, const struct grouping *grouping);
