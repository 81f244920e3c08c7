/* The contexts and frames of the model's records. Call refresh_ids() before any of the rest. */
#pragma once

#include "stream/fields.h"
#include "trace/pieces.h"

/* What tells a thread's records apart. */
struct record_key {
	uint32_t thread, waker; /* identities, which no later epoch of the dictionary repeats */
	name_id marker, queue;
	fields_id call;
	uint32_t khz;
	uint16_t cpu_plus_one;
	uint8_t state; /* or IS_MARKER */
	uint8_t flags; /* an enum core_size, and those below */
};

enum { CORE_MASK = 3, IS_PARTIAL = 4, IS_INFERRED = 8, IS_BY_INTERRUPT = 16 };

ALWAYS_INLINE bool record_keys_equal(const struct record_key *a, const struct record_key *b)
{
	return !((a->thread ^ b->thread) | (a->waker ^ b->waker) | (a->marker ^ b->marker) |
		 (a->queue ^ b->queue) | (a->call ^ b->call) | (a->khz ^ b->khz) |
		 (uint32_t)((a->cpu_plus_one ^ b->cpu_plus_one) | (a->state ^ b->state) |
			    (a->flags ^ b->flags)));
}

enum { IS_MARKER = UINT8_MAX, CACHE_SIZE = 1 << 14 };

struct cached_context {
	struct record_key key;
	context_id context;
};

/* The slow part of refresh_ids(). */
void look_up_record_ids(struct pieces *pieces);

static inline void refresh_ids(struct pieces *pieces)
{
	if (dictionary_was_reset(pieces->dictionary, &pieces->watch))
		look_up_record_ids(pieces);
}

/* These leave out a value that is 0 or empty. */
static inline fields_id with_field(struct pieces *pieces, fields_id fields, key_id key,
				   name_id value)
{
	return value ? fields_append(pieces->dictionary, fields, key, value) : fields;
}

static inline fields_id with_text(struct pieces *pieces, fields_id fields, key_id key,
				  struct text value)
{
	if (!value.size)
		return fields;
	return with_field(pieces, fields, key, intern_foreign_name(pieces->dictionary, value));
}

fields_id with_number(struct pieces *pieces, fields_id fields, key_id key, int64_t number);

static inline frame_id frame_named(struct pieces *pieces, name_id name)
{
	uint32_t *known = memo_at(&pieces->marker_frames, pieces->dictionary, name);
	if (!*known)
		*known = 1 + intern_frame(
				     pieces->dictionary,
				     (struct frame){ .file = pieces->marker_file, .symbol = name });
	return *known - 1;
}

static inline frame_id marker_frame(struct pieces *pieces, struct open_marker *marker)
{
	struct reset_watch watch = marker->name.watch;
	if (dictionary_was_reset(pieces->dictionary, &watch))
		marker->frame =
			frame_named(pieces, lasting_name_id(&marker->name, pieces->dictionary));
	return marker->frame;
}

static inline uint32_t thread_identity(struct pieces *pieces, struct trace_thread *thread)
{
	name_id name = lasting_name_id(&thread->name, pieces->dictionary);
	name_id process = trace_process_name(thread->process, pieces->dictionary);
	if (dictionary_was_reset(pieces->dictionary, &thread->identity_watch) ||
	    name != thread->identity_name || process != thread->identity_process) {
		if (!++pieces->identities) {
			memset(pieces->cache, 0, CACHE_SIZE * sizeof(*pieces->cache));
			pieces->identities++;
		}
		thread->identity = pieces->identities;
		thread->identity_name = name;
		thread->identity_process = process;
	}
	return thread->identity;
}

/* `context` says whose record it is. `waker` is that of the key, if that has one. */
context_id make_context(struct pieces *pieces, struct context context, name_id process,
			const struct record_key *key, const struct trace_thread *waker);

/* Fast path of make_context(): one lookup in place of one for each field. */
ALWAYS_INLINE context_id cached_context(struct pieces *pieces, struct trace_thread *thread,
					struct record_key *key, const struct trace_thread *waker)
{
	key->thread = thread_identity(pieces, thread);
	uint64_t hash =
		hash_pair(((uint64_t)key->thread << 32 | key->marker) + ((uint64_t)key->call << 12),
			  ((uint64_t)key->waker << 32 | key->khz) ^
				  (uint64_t)key->cpu_plus_one << 24 ^ (uint64_t)key->state << 56);
	struct cached_context *cached = &pieces->cache[hash % CACHE_SIZE];
	if (!record_keys_equal(&cached->key, key)) {
		struct context context = { .tid = thread->tid,
					   .pid = thread->pid,
					   .thread_name = thread->identity_name };
		cached->key = *key;
		cached->context = make_context(pieces, context, thread->identity_process,
					       &cached->key, waker);
	}
	return cached->context;
}
