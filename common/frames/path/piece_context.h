/* Makes the contexts of a path's pieces. sp-blame(1) says whose each field is. */
#pragma once

#include "frames/path/kinds.h"
#include "stream/frame_record.h"

enum via { VIA_SELF, VIA_WAKEUP, VIA_PREEMPTION, VIA_GPU, VIAS };

/* What an interval's context lends to a piece. */
struct context_summary {
	context_id own;	 /* without the fields that nobody reads */
	uint32_t thread; /* from 1: the thread and its state, which many contexts share */
	name_id name, waits_on, inferred;
};

/* All that a piece's context is made from, but its frame's slice. */
struct recipe {
	context_id waiter;
	uint32_t culprit, last_thread; /* of summaries; the same, unless the culprit is a job */
	name_id waits_on, inferred;
	uint32_t via, kind;
	uint32_t phase; /* PHASE_KINDS outside frames */
};

/* Set `dictionary`, `kinds` and `fields_read`, and zero the rest. */
struct piece_contexts {
	struct dictionary *dictionary;
	const struct kinds *kinds;
	uint64_t fields_read; /* as a view's; the others are left out, so that more pieces are alike
			       */

	ARRAY(struct context_summary) summaries; /* by context */
	struct tuple_table threads;
	ARRAY(struct id_names) id_names; /* by thread */
	struct made_context *made;	 /* a cache, by the hash of the recipe */
	uint32_t generation;
	name_id via_names[VIAS], phase_names[PHASE_KINDS + 1];
	uint64_t named_slice;
	name_id slice_name; /* of that one, or 0 */
	ARRAY(name_id) kind_names;
	key_id slice_key;
};

/* Call it before the first use, and after each reset of the dictionary. */
void piece_contexts_forget(struct piece_contexts *contexts);
void piece_contexts_release(struct piece_contexts *contexts);

static inline bool is_read(const struct piece_contexts *contexts, key_id key)
{
	return contexts->fields_read >> key & 1;
}

/* The slow part of summary_of(). */
void summarize_context(struct piece_contexts *contexts, context_id context);

static inline struct context_summary summary_of(struct piece_contexts *contexts, context_id context)
{
	if (context >= contexts->summaries.count || !contexts->summaries.items[context].thread)
		summarize_context(contexts, context);
	return contexts->summaries.items[context];
}

/* The number of a process that the recording knows only by this name, as a summary's `thread`. */
uint32_t outside_thread(struct piece_contexts *contexts, name_id name);

/* `slice` counts only in a phase. A recipe without a kind gives no such field. */
context_id context_of_piece(struct piece_contexts *contexts, const struct recipe *recipe,
			    uint64_t slice);
