/* What patterns, picks and keys call a field: something to read from a frame or from its sample. */
#pragma once

#include "stream/fields.h"
#include "stream/view.h"

enum attribute_kind {
	ATTRIBUTE_SYMBOL,
	ATTRIBUTE_FILE,
	ATTRIBUTE_LIBRARY,
	ATTRIBUTE_SOURCE,
	ATTRIBUTE_ADDRESS,
	ATTRIBUTE_MODE,
	ATTRIBUTE_FRAME_LABEL,
	ATTRIBUTE_THREAD, /* from here on, of the sample */
	ATTRIBUTE_TID,
	ATTRIBUTE_PID,
	ATTRIBUTE_CPU,
	ATTRIBUTE_EVENT,
	ATTRIBUTE_STATE,
	ATTRIBUTE_PREEMPTED,
	ATTRIBUTE_INPUT,
	ATTRIBUTE_LABEL,
};

struct attribute {
	enum attribute_kind kind;
	key_id key;   /* of a label, or of the one that would hide `library`; or `field` */
	key_id field; /* of the same name, for samples without that label; or 0 */
	bool is_main; /* samples without that label say whether their thread is the main one */
};

/* Any name that is no built-in field is taken for a label; see attribute_exists(). */
struct attribute attribute_named(struct dictionary *dictionary, struct text name);

/* `library` as the label of that name; any other as it is. */
static inline struct attribute attribute_as_label(struct attribute attribute)
{
	if (attribute.kind == ATTRIBUTE_LIBRARY)
		attribute.kind = ATTRIBUTE_LABEL;
	return attribute;
}

/* Makes `library` the label of that name once the stream has shown one. True if it did. */
bool attribute_yield_to_label(const struct stream_view *view, struct attribute *attribute);

static inline bool attributes_equal(struct attribute a, struct attribute b)
{
	return a.kind == b.kind && a.key == b.key && a.field == b.field && a.is_main == b.is_main;
}

static inline bool attribute_is_of_frame(struct attribute attribute)
{
	return attribute.kind < ATTRIBUTE_THREAD;
}

/* The value, or "-". It lasts until `scratch` changes or the dictionary is reset. */
struct text attribute_of_frame(const struct dictionary *dictionary, struct attribute attribute,
			       frame_id frame, struct buffer *scratch);
struct text attribute_of_context(const struct dictionary *dictionary, struct attribute attribute,
				 context_id context, struct buffer *scratch);
/* Fast path of the last: the value as a name of the dictionary, or 0 when it may be anything. */
name_id attribute_name_id(const struct dictionary *dictionary, struct attribute attribute,
			  const struct context *context);

/*
 * Another value that `=` accepts, or 0. The kernel cuts a thread's name to 15 bytes, so a main
 * thread also answers to the full name of its process.
 */
name_id attribute_alias(const struct dictionary *dictionary, struct attribute attribute,
			context_id context);

/* A label's name, without "label." or "frame.". */
struct text attribute_label(const struct dictionary *dictionary, struct attribute attribute);

/* As a user types it. */
struct text attribute_name(const struct dictionary *dictionary, struct attribute attribute);

/* At the end of the input: whether it is built in, or a label that the stream had. */
bool attribute_exists(const struct stream_view *view, struct attribute attribute);
/* Fails when it does not exist, listing those that do, between `place` and `hint`. */
void attribute_require(const struct stream_view *view, struct attribute attribute,
		       const char *place, const char *hint);

/* Whether some table has a column of numbers with this name. */
bool is_column_name(struct text name);
/* Why a new label may not have this name, or NULL. */
const char *label_name_problem(struct text name);
