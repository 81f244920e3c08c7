/* The added fields of a sample or frame: an immutable, interned list that keeps their order. */
#pragma once

#include "stream/dictionary.h"

/* Keys that every dictionary starts with. */
enum {
	KEY_SOURCE,  /* "source: driver.cc:24" */
	KEY_INLINED, /* "inlined: true": inlined into the next frame towards the root */
	KEY_MODE,    /* "mode: kernel", where neither file nor address tells */
	/* From traces; see samplepipe-stream(5). A label of the same name wins over each. */
	KEY_SCHED,
	KEY_WAKER,
	KEY_WAKER_TID,
	KEY_MARKER,
	KEY_PARTIAL,
	KEY_TRACK,
	KEY_PRESENT,
	KEY_JANK,
	KEY_SURFACE,
	KEY_PROCESS, /* its full name */
	KEY_IOWAIT,  /* "true" on a wait for a disk */
	KEY_SERVER,  /* the process that serves a synchronous binder call */
	KEY_SERVER_PID,
	KEY_OWNER, /* the thread that holds the lock that is waited for */
	KEY_OWNER_TID,
	KEY_CORE, /* little, mid or big */
	KEY_KHZ,
	KEY_WAITS_ON, /* the file, or the socket's peer */
	KEY_QUEUE,    /* the GPU queue of the job whose completion ended the wait */
	KEY_INFERRED, /* what was not recorded but worked out: words among waker, stack and state */
	KEY_DRIVER,   /* of a GPU job: amdgpu or kgsl */
	KEY_CULPRIT,  /* from here on, from sp-blame */
	KEY_CULPRIT_TID,
	KEY_VIA,
	KEY_CULPRIT_PID,
	KEY_CULPRIT_PROCESS,
	KEY_PHASE,
	KEY_KIND,
	BUILT_IN_KEYS,
};

/* The same, as streams name them. */
#define BUILT_IN_KEY_NAMES                                                                     \
	"source inlined mode sched waker waker_tid marker partial track present jank surface " \
	"process iowait server server_pid owner owner_tid core khz waits_on queue inferred "   \
	"driver culprit culprit_tid via culprit_pid culprit_process phase kind"

#define LABEL_PREFIX "label."
#define FRAME_LABEL_PREFIX "frame."
#define SLICE_LABEL "slice"

struct field {
	fields_id previous;
	key_id key;
	name_id value;
	/* In text, 0 comes after the standard fields, and N before the Nth of them. */
	uint32_t place;
};

/* The last field of a list that is not empty. */
static inline const struct field *field_of(const struct dictionary *dictionary, fields_id fields)
{
	return (const struct field *)dictionary->fields.keys + fields;
}

fields_id intern_field(struct dictionary *dictionary, struct field field);

/*
 * Fast path for a producer of very many contexts: one with these further fields, whose `previous`
 * is ignored. There is no lookup, so an equal context may have another id.
 */
context_id append_context(struct dictionary *dictionary, struct context context,
			  const struct field *fields, size_t count);

/* The key "label.NAME", or "frame.NAME". */
key_id intern_label_key(struct dictionary *dictionary, struct text name);
key_id intern_frame_label_key(struct dictionary *dictionary, struct text name);

/* The first value with this key, or 0. */
name_id fields_find(const struct dictionary *dictionary, fields_id fields, key_id key);

bool fields_contain(const struct dictionary *dictionary, fields_id fields, key_id key,
		    name_id value);

/* Stores the fields in order and returns their number; `out` holds LIMIT_FIELDS. */
size_t fields_list(const struct dictionary *dictionary, fields_id fields, struct field *out);

fields_id fields_append(struct dictionary *dictionary, fields_id fields, key_id key, name_id value);
fields_id fields_without(struct dictionary *dictionary, fields_id fields, key_id key);
/* Replaces the value in place, or appends it. */
fields_id fields_set(struct dictionary *dictionary, fields_id fields, key_id key, name_id value);

bool frame_is_inlined(const struct dictionary *dictionary, const struct frame *frame);
/* By its file ([kernel.kallsyms], vmlinux, a module), its `mode` field, or its address. */
bool frame_is_kernel(const struct dictionary *dictionary, const struct frame *frame);
/* The frame at address 0, with a `mode` field if it would otherwise change mode. */
struct frame frame_without_address(struct dictionary *dictionary, struct frame frame,
				   bool is_kernel);
