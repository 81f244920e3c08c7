/* What one writer's packets define for its later ones: defaults, and messages under small ids. */
#pragma once

#include "base/arena.h"
#include "base/tuple_table.h"
#include "input/perfetto/wire.h"

/* As InternedData numbers them. */
enum interned_kind {
	INTERNED_CATEGORY = 1,
	INTERNED_EVENT_NAME = 2,
	INTERNED_ANNOTATION_NAME = 3,
	INTERNED_FUNCTION_NAME = 5,
	INTERNED_FRAME = 6,
	INTERNED_CALLSTACK = 7,
	INTERNED_BUILD_ID = 16,
	INTERNED_PATH_PART = 17,
	INTERNED_SOURCE_PATH = 18,
	INTERNED_MAPPING = 19,
	INTERNED_KERNEL_SYMBOL = 26,
	INTERNED_TASK = 48,
	INTERNED_EXECUTION = 49,
	INTERNED_SAMPLED_COUNTER = 50,
	/* No message: the total so far of a counter that is given in steps, under its track. */
	INTERNED_COUNTER_TOTAL = 64,
};

struct interned {
	struct text bytes; /* a string itself, or else the whole message */
	union {
		uint32_t memo; /* for whoever resolves it; 0 at first */
		double total;
	};
};

/* All that a writer withdraws when it clears its state. Empty when zeroed. */
struct sequence_state {
	struct tuple_table keys;
	ARRAY(struct interned) interned; /* by key */
	struct arena arena;

	uint64_t clock_id, track; /* defaults, or 0 */
	number_list counter_tracks, double_counter_tracks;
	struct text timebase, sampled_counter; /* of linux.perf's samples, and of others */

	/* From a ThreadDescriptor packet, which old versions of Chrome have in place of tracks. */
	bool has_thread;
	int64_t owner;
	uint64_t microseconds;
};

struct sequence {
	uint64_t id;
	uint64_t generation;	     /* tells this state from all others, of any sequence */
	bool is_valid;		     /* its state was cleared, and no packet was lost since */
	bool has_ftrace, has_events; /* the latter are track events, frames and samples */
	uint64_t last_time;	     /* of those */
	struct sequence_state state;
};

/* Empty when zeroed. */
struct sequences {
	struct tuple_table ids;
	ARRAY(struct sequence) list;
	uint64_t generations;
};

/* The pointer lasts until the next call. */
struct sequence *sequences_find(struct sequences *sequences, uint64_t id);
void sequences_release(struct sequences *sequences);

static inline void sequence_note_event(struct sequence *sequence, uint64_t time)
{
	sequence->has_events = true;
	if (time <= INT64_MAX)
		sequence->last_time = MAX(sequence->last_time, time);
}

void sequence_clear(struct sequences *sequences, struct sequence *sequence);
void sequence_set_defaults(struct sequence *sequence, const struct packet_source *source,
			   struct text defaults);

/* Returns the entry, which is new or replaces another, with a copy of `bytes`. */
struct interned *sequence_define(struct sequence *sequence, enum interned_kind kind, uint64_t iid,
				 struct text bytes);
/* NULL when it was never defined. The pointer lasts until the next definition. */
struct interned *sequence_find(struct sequence *sequence, enum interned_kind kind, uint64_t iid);
