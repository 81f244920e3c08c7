/*
 * An idle thread's wait or a steady counter has a piece in every slice, which would cost slices
 * times threads. So between stages, such a run of pieces travels as one repeat, and the end of each
 * slice is announced. A stage that has no `repeat` function gets the pieces, and so does any stream
 * that is stored or shown: repeats pass only in a chain and in a pipe that has switched.
 *
 * Both are a `struct sample` whose context has `repeats`, and are in the order of the stream.
 */
#pragma once

#include "stream/importer.h"
#include "stream/segment.h"

enum repeat_role { REPEAT_NONE, REPEAT_PIECES, REPEAT_SLICE_END };

/* A piece that fills each slice that is announced within `span`. */
struct repeat {
	struct sample whole; /* gives the context and stack; the first has no label `slice` yet */
	struct span span;
	uint64_t covered; /* the length of those slices */
	uint64_t amount;  /* the squared weight for each ns; or a marker's `self`, or a value's bits
			   */
};

struct slice_end {
	uint64_t slice;
	struct span span;
};

static inline enum repeat_role repeat_role(const struct dictionary *dictionary,
					   const struct sample *sample)
{
	return (enum repeat_role)context_of(dictionary, sample->context)->repeats;
}

struct sample pack_repeat(struct dictionary *dictionary, const struct repeat *repeat);
struct repeat unpack_repeat(struct dictionary *dictionary, const struct sample *sample);
/* `frame` is where its stack is kept. */
struct sample pack_slice_end(struct dictionary *dictionary, struct slice_end end, frame_id *frame);

static inline struct slice_end unpack_slice_end(const struct sample *sample)
{
	return (struct slice_end){ sample->count, { sample->time, sample->time + sample->weight } };
}

/* The piece that fills this part of it. */
struct sample repeat_piece(const struct dictionary *dictionary, const struct repeat *repeat,
			   struct span part);

/* Gives contexts the label `slice`. Empty when zeroed. */
struct slice_labeller {
	struct brief_memo contexts; /* labelled, for `slice` */
	struct reset_watch watch;
	uint64_t slice;
	key_id key;
	name_id name;
};

context_id label_slice(struct slice_labeller *labeller, struct dictionary *dictionary,
		       context_id context, uint64_t slice);
void slice_labeller_release(struct slice_labeller *labeller);

/* Makes the pieces of repeats. It outlasts resets of the dictionary. */
struct repeater *repeater_create(struct dictionary *dictionary);
void repeater_destroy(struct repeater *repeater);
void repeater_add(struct repeater *repeater, const struct sample *packed);

typedef void sample_receiver(void *receiver, const struct sample *sample);
/* Gives the pieces of that slice, the oldest repeat's first. */
void repeater_fill(struct repeater *repeater, struct slice_end end, sample_receiver *take,
		   void *receiver);
/* Gives up what is left of its repeats, packed. */
void repeater_drain(struct repeater *repeater, sample_receiver *take, void *receiver);
