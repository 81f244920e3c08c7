/* A key of a table: something that gives each sample one value. */
#pragma once

#include "match/pick.h"
#include "stream/memo.h"

enum key_kind { KEY_OF_CONTEXT, KEY_OF_LEAF, KEY_OF_WAIT, KEY_OF_PICK };

/* The index of a value in key.values. It survives resets of the dictionary. */
typedef uint32_t value_id;

struct key {
	char *title;
	enum key_kind kind;
	struct attribute attribute; /* unless it is a pick */
	struct string_table values;
	bool has_source; /* some value has had a source line */

	/* See key_join_installs(). */
	bool joins_installs;
	struct string_table identities;
	ARRAY(value_id) first_spellings; /* by identity */

	/* Of the key `time`, which is a label's name too. Its first sample tells which it is. */
	enum { NOT_TIME, TIME_OR_LABEL, TIME_BY_DEFAULT, TIME_AS_ASKED } time;
	uint64_t stretch; /* in ns */
	uint64_t last_stretch_plus_one;
	value_id last_value;

	const struct stream_view *view;
	const char *option;
	struct pick *pick;
	bool shortens;
	struct memo by_id, by_name, is_wait_site;
	struct buffer joined, piece, scratch;
};

typedef ARRAY(struct key *) key_list;

/* Appends the keys of one --by argument. `option` is borrowed, and starts every message. */
void keys_parse(key_list *keys, struct stream_view *view, const char *typed, const char *option,
		bool shortens);
void key_destroy(struct key *key);

/* See attribute_yield_to_label(). Call it before each sample. */
bool key_yield_to_label(struct key *key);

/*
 * Before the first sample: paths that differ only by an Android app's install become one value,
 * spelled as it first came.
 */
void key_join_installs(struct key *key);
/* Appends what is the same for equal values of two keys. */
void key_add_identity(const struct key *key, struct text value, struct buffer *out);

value_id key_value(struct key *key, const struct sample *sample);
/* What the key would read if this frame were the leaf. */
value_id key_value_of_frame(struct key *key, frame_id frame);
value_id key_value_of_name(struct key *key, name_id name);

/* The ns that each value of the key `time` stands for; 0 for any other key. */
uint64_t key_stretch(struct key *key);

static inline bool key_is_time(const struct key *key)
{
	return key->time >= TIME_BY_DEFAULT;
}

static inline struct text key_value_text(const struct key *key, value_id value)
{
	return string_table_text(&key->values, value);
}

static inline bool key_is_label(const struct key *key)
{
	return key->kind == KEY_OF_CONTEXT && key->attribute.kind == ATTRIBUTE_LABEL &&
	       !key_is_time(key);
}

/* The classes of a label; NULL for other keys, and for a label that has no `classes:` record. */
struct class_list *key_classes(const struct key *key);

/* Ids, addresses, slices and times. */
bool key_is_numeric(const struct key *key);
/* The order of numbers for those, and of bytes for the rest. */
int key_compare_values(const struct key *key, value_id a, value_id b);

/* At the end of the input: fails on an unknown field, and warns of a pattern that never matched. */
void key_finish(const struct key *key);
