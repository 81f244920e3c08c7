/*
 * The one way to keep things across resets of a dictionary. keep_*() gives a kept id, which
 * outlasts any number of resets, and restore_*() gives an ordinary id for it again. Both are one
 * lookup, but for the first time after each reset. Equal things may get different kept ids.
 */
#pragma once

#include "hold/spool.h"
#include "stream/memo.h"
#include "stream/sample.h"

/* Never 0. */
typedef uint32_t kept_id;

/* Set `dictionary`, and zero the rest. */
struct keeper {
	struct dictionary *dictionary; /* see keeper_switch() */
	struct spool spool;
	struct memo names, keys, fields, frames, contexts; /* kept ids by id */
	ARRAY(struct restored_id) restored; /* a cache, by the low bits of the kept id */
	frame_list stack;
};

kept_id keep_name(struct keeper *keeper, name_id name);
kept_id keep_frame(struct keeper *keeper, frame_id frame);
kept_id keep_context(struct keeper *keeper, context_id context);

name_id restore_name(struct keeper *keeper, kept_id name);
frame_id restore_frame(struct keeper *keeper, kept_id frame);
context_id restore_context(struct keeper *keeper, kept_id context);

/* These two rewrite a sample's ids where they are. `context` may be NULL. */
typedef void id_rewriter(struct keeper *keeper, context_id *context, frame_id *frames,
			 size_t depth);
id_rewriter keep_ids, restore_ids;

/* Appends the whole sample as bytes, which a sorter, a spool or a buffer can hold. */
void keep_sample(struct keeper *keeper, const struct sample *sample, struct buffer *out);
/* Takes one from the start of `bytes`. Its stack lasts until the next call. */
struct sample restore_sample(struct keeper *keeper, struct text *bytes);
/* Makes restore_sample() quicker a little later, where contexts outgrow the CPU's cache. */
void prefetch_kept_sample(const struct keeper *keeper, struct text bytes);

/* From now on, ordinary ids are those of this dictionary. Kept ids stay valid. */
void keeper_switch(struct keeper *keeper, struct dictionary *dictionary);

/* Leaves it empty and ready for use. No kept id stays valid. */
void keeper_release(struct keeper *keeper);

/* Something that holds ordinary ids in memory. */
struct id_holder {
	/* Calls `rewrite` for all of them, and returns how many samples it holds. */
	size_t (*visit)(void *owner, struct keeper *keeper, id_rewriter *rewrite);
	void *owner;
};

/* For whoever resets the dictionary: the holders' ids stay valid. Returns how many they hold. */
size_t reset_keeping(struct dictionary *dictionary, const struct id_holder *holders, size_t count);
