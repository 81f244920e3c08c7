/*
 * The held packets in time order, for the second pass. Other threads read the bundles among them a
 * little ahead.
 */
#pragma once

#include "hold/sorter.h"
#include "input/perfetto/bundle.h"

enum held_kind { HELD_EVENT, HELD_BUNDLE, HELD_TRACK_EVENT, HELD_SAMPLE };

struct bundle_contents {
	struct buffer bytes;
	row_list rows; /* their texts point into `bytes` */
};

struct held_packet {
	uint64_t time;
	enum held_kind kind;
	uint64_t offset;
	struct cursor rest; /* what its part appended; of a bundle, after read_ahead_hold() */
	struct bundle_contents *bundle; /* the caller may swap them with contents of its own */
	const char *flaw;		/* of the bundle, or NULL */
};

struct read_ahead *read_ahead_create(struct input *input, struct sorter *sorter);
/* Fails if the input has changed between the passes. */
void read_ahead_finish(struct read_ahead *ahead);

/* In the first pass: appends a bundle of the last packet, or where to find it again. */
void read_ahead_hold(struct read_ahead *ahead, const struct packet_source *source,
		     struct text bundle, struct buffer *held);

/* NULL at the end. It lasts until the next call. */
struct held_packet *read_ahead_next(struct read_ahead *ahead);
