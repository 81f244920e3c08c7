/* When each slice of a sliced stream began and ended. */
#pragma once

#include "stream/view.h"

struct timed_slice {
	uint32_t number;	  /* in its segment */
	struct text name, input;  /* "-" where there is none */
	struct span span;	  /* its end is not part of it */
	bool is_whole, is_slow;	  /* the second is the caller's to set */
	bool is_known, ends_wait; /* from a record or a sample; whether a wait ends last in it */
};

/* Set `view`, and zero the rest. */
struct slice_times {
	const struct stream_view *view;
	ARRAY(struct timed_slice) all; /* of every segment in turn */
	bool is_unsliced;	       /* some samples were in no slice */
	uint64_t doubtful;	       /* whole slices whose ends their samples leave open */

	size_t first; /* of this segment */
	bool has_records, has_waits;
	struct memo by_context;
	struct string_table texts;
};

enum { NOT_SLICED = UINT32_MAX };

/* The number in a sample's label `slice`, or NOT_SLICED. `known` remembers it. */
uint32_t slice_of_context(struct dictionary *dictionary, struct memo *known, context_id context);

/* Returns the index of the sample's slice in `all`, or NOT_SLICED. */
uint32_t slice_times_add_sample(struct slice_times *times, const struct sample *sample);
/* Takes every other item. */
void slice_times_add_item(struct slice_times *times, const struct stream_item *item);
void slice_times_release(struct slice_times *times);

static inline uint64_t slice_length(const struct timed_slice *slice)
{
	return slice->span.end - slice->span.begin;
}
