/*
 * Interns everything that samples repeat, so that equal things have equal ids and each pattern,
 * rule or lookup runs once per distinct frame (see memo.h). Only append_*() does not intern.
 *
 * Ids last until the next reset. Whoever produces samples resets a full dictionary between two
 * samples, so whatever keeps an id past the current sample is a `struct memo` or holds a
 * `struct reset_watch`. Pointers from the getters last until the next thing of their kind is added.
 */
#pragma once

#include <assert.h>

#include "base/string_table.h"
#include "base/tuple_table.h"

typedef uint32_t name_id;   /* 0 is "-", which also stands for an absent value */
typedef uint32_t key_id;    /* the name of an added field; these survive resets */
typedef uint32_t fields_id; /* a list of added fields (fields.h); 0 is the empty one */
typedef uint32_t frame_id;
typedef uint32_t context_id;

/* An absent thread, process or CPU number. */
#define NO_ID INT64_MIN

struct frame {
	uint64_t address; /* 0 where the format has none */
	name_id file, symbol;
	fields_id fields; /* source, inlined, frame.LABEL, and any we do not know */
	uint32_t zero;	  /* frames are compared as bytes */
};

/* What a `struct sample` stands for. All but the first last from `time` for `weight` ns. */
enum sample_kind {
	KIND_SAMPLED,  /* by a profiler; it lasts only when it is off CPU */
	KIND_INTERVAL, /* a piece of a thread's time, of the event TRACE_CLOCK */
	KIND_MARKER,   /* this and the rest are timed records, and have no weight; see timed.h */
	KIND_COUNTER,
	KIND_JOB,
};

/* Everything about a sample but its time, weight and stack. */
struct context {
	int64_t tid, pid, cpu;
	name_id event, thread_name;
	name_id input;	  /* from the segment's meta_info; set by the stream reader */
	fields_id fields; /* label.LABEL, and any we do not know */
	bool off_cpu, preempted;
	bool state_unknown; /* neither on nor off CPU: a trace does not say */
	uint8_t kind;	    /* an enum sample_kind */
	uint8_t repeats;    /* an enum repeat_role; see repeat.h */
	uint8_t zero[3];    /* contexts are compared as bytes */
};

#define EMPTY_CONTEXT ((struct context){ .tid = NO_ID, .pid = NO_ID, .cpu = NO_ID })

struct dictionary {
	uint64_t epoch; /* rises with each reset; read it only through a reset_watch */
	struct string_table names, keys;
	ARRAY(bool) key_is_used; /* by key: some field has had it */
	size_t used_keys;
	struct tuple_table fields, frames, contexts;
	ARRAY(uint16_t) field_counts; /* by list */
	size_t extra_contexts;	      /* that it takes before it is full */

	/* For the one stage that takes its samples into another dictionary, and does so late. */
	void (*before_reset)(void *listener);
	void *listener;

	bool is_pinned;
	bool is_borrowed;	/* a copy of this struct for another thread, which only reads */
	ARRAY(void *) outgrown; /* pinned tables, until the next reset */
	uint32_t first_frame, first_context; /* of this epoch; see CHECKS_IDS */
};

struct dictionary *dictionary_create(void);
void dictionary_destroy(struct dictionary *dictionary);

/*
 * Large enough for a big program's hot code, small enough for a few tens of MB. `make
 * check-tiny-dictionary` shrinks them, so that the tests meet resets everywhere.
 */
#ifndef DICTIONARY_SHRINK
#define DICTIONARY_SHRINK 0
#endif
enum {
	FULL_FRAMES = 1 << 19 >> DICTIONARY_SHRINK,
	FULL_FIELDS = 1 << 18 >> DICTIONARY_SHRINK,
	FULL_CONTEXTS = 1 << 16 >> DICTIONARY_SHRINK,
	FULL_NAMES = 1 << 19 >> DICTIONARY_SHRINK,
	FULL_NAME_BYTES = 32 << 20,
};

/* In the sanitized builds an epoch does not reuse the ids of the last, and a stale one traps. */
#ifndef CHECKS_IDS
#define CHECKS_IDS 0
#endif

static inline bool dictionary_is_full(const struct dictionary *dictionary)
{
	return dictionary->frames.count - dictionary->first_frame >= FULL_FRAMES ||
	       dictionary->fields.count >= FULL_FIELDS ||
	       dictionary->contexts.count - dictionary->first_context >=
		       FULL_CONTEXTS + dictionary->extra_contexts ||
	       dictionary->names.strings.count >= FULL_NAMES ||
	       dictionary->names.bytes >= FULL_NAME_BYTES;
}

void dictionary_reset(struct dictionary *dictionary);

/* How a cache of ids learns of resets. Zeroed, it reports one. */
struct reset_watch {
	uint64_t epoch;
};

/* True once after each reset: forget every id. */
static inline bool dictionary_was_reset(const struct dictionary *dictionary,
					struct reset_watch *watch)
{
	if (watch->epoch == dictionary->epoch)
		return false;
	watch->epoch = dictionary->epoch;
	return true;
}

/*
 * From now on, what the tables hold stays at its address until the next reset, so another thread
 * may read it. They get room for a full dictionary; one that is outgrown is copied, not freed.
 */
void dictionary_pin(struct dictionary *dictionary);
void dictionary_grow_pinned(struct dictionary *dictionary);

/* Comes before every addition of one entry, given whether its table has room for it. */
static inline void dictionary_make_room(struct dictionary *dictionary, bool has_room)
{
	if (!has_room && dictionary->is_pinned)
		dictionary_grow_pinned(dictionary);
}

/* For a value that is already fit for a stream: one line, without trailing blanks. */
name_id intern_name(struct dictionary *dictionary, struct text value);
/* For a value from anywhere else: writes control bytes as \xNN and drops trailing blanks. */
name_id intern_foreign_name(struct dictionary *dictionary, struct text value);
/* The same without a lookup, for a symbol that only one frame has; see append_frame(). */
name_id append_foreign_name(struct dictionary *dictionary, struct text value);
key_id intern_key(struct dictionary *dictionary, struct text key);

static inline frame_id intern_frame(struct dictionary *dictionary, struct frame frame)
{
	dictionary_make_room(dictionary, ARRAY_HAS_ROOM(dictionary->frames));
	return tuple_table_intern(&dictionary->frames, &frame, sizeof(frame));
}

/*
 * Fast path for a producer that has its own table of frames: no lookup, so an equal frame may have
 * another id. To compare frames by id, intern them first.
 */
static inline frame_id append_frame(struct dictionary *dictionary, struct frame frame)
{
	dictionary_make_room(dictionary, ARRAY_HAS_ROOM(dictionary->frames));
	return tuple_table_append(&dictionary->frames, &frame, sizeof(frame));
}

/* For intern_context(): lets lookups find those that add_distinct_context() has appended. */
void dictionary_index_contexts(struct dictionary *dictionary);

__attribute__((flatten)) static inline context_id intern_context(struct dictionary *dictionary,
								 struct context context)
{
	if (!dictionary->contexts.index.slots)
		dictionary_index_contexts(dictionary);
	dictionary_make_room(dictionary, ARRAY_HAS_ROOM(dictionary->contexts));
	return tuple_table_intern(&dictionary->contexts, &context, sizeof(context));
}

/*
 * Fast path of intern_context() for one that differs from the `others` that the caller has added.
 * While the dictionary has no more than those, and none has been looked up, it needs no index.
 */
static inline context_id add_distinct_context(struct dictionary *dictionary, struct context context,
					      size_t others)
{
	struct tuple_table *contexts = &dictionary->contexts;
	if (contexts->index.slots || contexts->count - dictionary->first_context != others)
		return intern_context(dictionary, context);
	dictionary_make_room(dictionary, ARRAY_HAS_ROOM(*contexts));
	return tuple_table_append(contexts, &context, sizeof(context));
}

/* The one frame of an empty stack. */
frame_id intern_empty_frame(struct dictionary *dictionary);

/* Followed by a NUL, and valid until the next reset. */
static inline struct text name_text(const struct dictionary *dictionary, name_id name)
{
	return string_table_text(&dictionary->names, name);
}

static inline struct text key_text(const struct dictionary *dictionary, key_id key)
{
	return string_table_text(&dictionary->keys, key);
}

static inline const struct frame *frame_of(const struct dictionary *dictionary, frame_id frame)
{
	assert(!CHECKS_IDS || /* NOLINT(misc-static-assert): constant only when that is 0. */
	       (frame >= dictionary->first_frame && frame < dictionary->frames.count));
	return (const struct frame *)dictionary->frames.keys + frame;
}

static inline const struct context *context_of(const struct dictionary *dictionary,
					       context_id context)
{
	assert(!CHECKS_IDS || /* NOLINT(misc-static-assert): constant only when that is 0. */
	       (context >= dictionary->first_context && context < dictionary->contexts.count));
	return (const struct context *)dictionary->contexts.keys + context;
}

/* Copies from another dictionary: to merge streams, or to carry samples across a reset. */
frame_id import_frame(struct dictionary *to, const struct dictionary *from, frame_id frame);
context_id import_context(struct dictionary *to, const struct dictionary *from, context_id context);
