/*
 * The recent intervals of each thread, CPU and GPU queue, to be looked up by time.
 *
 * Most are never on a path, so they keep the ids that they came with until they are needed or the
 * input's dictionary is reset. Then they are imported into the dictionary of sp-blame's output,
 * which only history_renew_dictionary() may reset.
 */
#pragma once

#include "hold/keeper.h"
#include "stream/importer.h"
#include "stream/segment.h"
#include "stream/thread_state.h"

enum timeline_kind { TIMELINE_THREAD, TIMELINE_CPU, TIMELINE_QUEUE };

struct interval {
	struct span span; /* its end is not part of it */
	/* The waker, CPU or queue that it waits for, or NULL. On a CPU, the thread that runs. */
	struct timeline *awaited;
	uint64_t stack; /* counts the frames of its timeline */
	uint32_t depth; /* 0 on a CPU */
	context_id context;
	uint32_t kind; /* for kinds.h to remember; 0 at first */
	uint8_t state; /* an enum thread_state */
	bool is_imported;
	bool is_continued; /* the rest of the one before, which only a change of a field cut */
};

/* Intervals in order, without overlaps. They keep their numbers when older ones are dropped. */
struct timeline {
	enum timeline_kind kind;
	int64_t id; /* of a thread or CPU */
	ARRAY(struct interval) intervals;
	frame_list frames;
	uint64_t dropped_intervals, dropped_frames;
	size_t last_found;

	/* Of a thread. */
	uint64_t visit;		/* the last chain that passed it */
	uint64_t on_path_until; /* the end of the last piece whose chain did */
	uint64_t missed;	/* ns for which it was awaited and had no interval */
};

/* What is worked out once for each context of an interval. */
struct context_traits {
	struct timeline *thread; /* NULL until then */
	struct timeline *cpu, *awaited;
	enum thread_state state;
};

/* Start with history_start(). */
struct history {
	struct dictionary *dictionary, *input;
	/* For the owner to set. */
	struct keeper *keeper;	  /* if not NULL, threads' intervals come with its kept ids */
	bool is_in_end_order;	  /* samples come in the order in which they end */
	uint64_t complete_before; /* no interval that is still to come begins before this */
	uint64_t needed_from;	  /* those that end earlier may be dropped; it never falls */

	uint64_t now; /* the latest end so far */
	uint64_t added;
	bool has_scheduler, has_wakers;
	ARRAY(struct timeline *) timelines;

	struct tuple_table timeline_keys;
	struct string_table queue_names;
	struct importer importer;
	ARRAY(struct context_traits) traits; /* by context */
	struct reset_watch watch;
	uint64_t uses, renew_after; /* count imports, and calls of history_renew_dictionary() */

	/* Samples that pass unchanged, first in, first out. */
	ARRAY(struct sample) passing;
	frame_list passing_frames;
	size_t passed, passed_frames;
	size_t imported_passing; /* those before this index */
};

/* Samples come in `input`, which may be the same as `dictionary`. Both are borrowed. */
void history_start(struct history *history, struct dictionary *dictionary,
		   struct dictionary *input);
void history_free(struct history *history);

/* Timelines stay at their addresses. */
struct timeline *history_thread(struct history *history, int64_t tid);
/* The same, but NULL in place of a new one. */
struct timeline *history_known_thread(struct history *history, int64_t tid);

/* The dictionary is the same in every call. The result lasts until the next. */
const struct context_traits *
history_traits(struct history *history, const struct dictionary *dictionary, context_id context);
/* A thread's intervals must come in order; it fails when they overlap. */
void history_add_interval(struct history *history, const struct sample *sample,
			  const struct context_traits *traits);
void history_add_job(struct history *history, const struct sample *sample);

void history_add_passing(struct history *history, const struct sample *sample);
/* Counts as that, for one that nobody will read. */
void history_skip_passing(struct history *history, const struct sample *sample);
/* The oldest, or NULL; and the dictionary of its ids. It lasts until the history changes. */
const struct sample *history_first_passing(struct history *history,
					   const struct dictionary **dictionary);
void history_import_first_passing(struct history *history);
void history_remove_passing(struct history *history);

/* Comes before any use of the interval's context or stack. */
void history_import(struct history *history, const struct timeline *timeline,
		    struct interval *interval);

/* Call it between samples. If the dictionary is full, it is reset and what is held is kept. */
void history_renew_dictionary(struct history *history);

/* The first interval that ends after `time`, or NULL. It moves when the timeline grows. */
struct interval *timeline_find(struct timeline *timeline, uint64_t time);

static inline struct interval *timeline_last(const struct timeline *timeline)
{
	size_t count = timeline->intervals.count;
	return count ? &timeline->intervals.items[count - 1] : NULL;
}

static inline uint64_t timeline_number(const struct timeline *timeline,
				       const struct interval *interval)
{
	return timeline->dropped_intervals + (uint64_t)(interval - timeline->intervals.items);
}

static inline struct interval *timeline_interval(const struct timeline *timeline, uint64_t number)
{
	return &timeline->intervals.items[number - timeline->dropped_intervals];
}

static inline frame_id *timeline_stack(const struct timeline *timeline,
				       const struct interval *interval)
{
	return timeline->frames.items + (interval->stack - timeline->dropped_frames);
}
