/* Whose time a sample is, and what they were doing. All of it survives resets of the dictionary. */
#pragma once

#include "stream/view.h"

/* Time in an unknown state is IS_IN_MARKER, or else IS_UNSEEN. */
enum activity_state { IS_RUNNING, IS_READY, IS_BLOCKED, IS_IN_MARKER, IS_ASLEEP, IS_UNSEEN };

/* The texts are for activity_text(); 0 is "-". Activity 0 is all zeros, and stands for none. */
struct activity {
	uint32_t thread, via, event; /* with blame, the thread is the culprit */
	uint32_t state;
	/* Only in a frame of sp-frames. */
	uint32_t kind, phase;
	uint32_t waiter, culprit; /* the phase's thread and `thread`, as a sentence names them */
};

enum core_size { CORE_UNKNOWN, CORE_LITTLE, CORE_MID, CORE_BIG };
#define CORE_NAMES "- little mid big"

/* An activity, with the details that do not tell causes apart. */
struct circumstances {
	int64_t tid, culprit_tid, waker_tid;
	uint32_t activity, waits_on, khz;
	uint16_t core;
	bool is_inferred, has_waker;
};

/* Set `view`, and zero the rest. */
struct activities {
	const struct stream_view *view;
	struct tuple_table table, circumstances;
	struct string_table texts;
	bool has_blame;
	bool has_several_threads; /* in the slices of one segment */

	struct memo by_context, by_name;
	struct memo by_unlabelled;  /* a list of fields: a context that has it and one label */
	struct tuple_table threads; /* whose names are ids of the dictionary */
	struct reset_watch watch;
	ARRAY(uint32_t) thread_texts; /* by those */
	struct buffer scratch;
	uint64_t segment; /* whose first thread this is */
	int64_t first_tid;
	uint32_t first_thread;
};

#define NO_CIRCUMSTANCES UINT32_MAX

/* NO_CIRCUMSTANCES when the sample's weight is not time. */
uint32_t find_circumstances(struct activities *activities, const struct sample *sample,
			    bool is_in_frame);
void activities_release(struct activities *activities);

static inline const struct circumstances *circumstances_at(const struct activities *activities,
							   uint32_t index)
{
	return (const struct circumstances *)activities->circumstances.keys + index;
}

static inline const struct activity *activity_at(const struct activities *activities,
						 uint32_t activity)
{
	static const struct activity none;
	return activity ? (const struct activity *)activities->table.keys + activity - 1 : &none;
}

static inline struct text activity_text(const struct activities *activities, uint32_t text)
{
	return text ? string_table_text(&activities->texts, text - 1) : TEXT("-");
}
