#include "stream/dictionary.h"

#include "base/limits.h"
#include "stream/fields.h"
#include "stream/record.h"

static void start_epoch(struct dictionary *dictionary)
{
	struct field none = { .previous = UINT32_MAX };
	dictionary->epoch++;
	string_table_intern(&dictionary->names, TEXT("-"));
	tuple_table_intern(&dictionary->fields, &none, sizeof(none));
	dictionary->field_counts.count = 0;
	ARRAY_PUSH(dictionary->field_counts, 0);
}

static void end_epoch(struct dictionary *dictionary)
{
	string_table_release(&dictionary->names);
	tuple_table_release(&dictionary->fields);
	tuple_table_release(&dictionary->frames);
	tuple_table_release(&dictionary->contexts);
	while (dictionary->outgrown.count)
		free(dictionary->outgrown.items[--dictionary->outgrown.count]);
}

struct dictionary *dictionary_create(void)
{
	struct dictionary *dictionary = NEW(struct dictionary);
	struct text keys = TEXT(BUILT_IN_KEY_NAMES);
	while (keys.size)
		intern_key(dictionary, text_take_until(&keys, ' '));
	start_epoch(dictionary);
	return dictionary;
}

void dictionary_destroy(struct dictionary *dictionary)
{
	if (!dictionary->is_borrowed) {
		end_epoch(dictionary);
		string_table_release(&dictionary->keys);
		free(dictionary->key_is_used.items);
		free(dictionary->field_counts.items);
		free(dictionary->outgrown.items);
	}
	free(dictionary);
}

/* Every other epoch starts past the ids of the last, and the one after it has not reached them. */
static void skip_stale_ids(struct dictionary *dictionary, size_t frames, size_t contexts)
{
	bool skips = CHECKS_IDS && dictionary->epoch % 2 == 0;
	dictionary->first_frame = skips ? (uint32_t)frames : 0;
	dictionary->first_context = skips ? (uint32_t)contexts : 0;
	while (dictionary->frames.count < dictionary->first_frame)
		tuple_table_append(&dictionary->frames, &(struct frame){ 0 }, sizeof(struct frame));
	while (dictionary->contexts.count < dictionary->first_context)
		tuple_table_append(&dictionary->contexts, &EMPTY_CONTEXT, sizeof(struct context));
}

void dictionary_reset(struct dictionary *dictionary)
{
	if (dictionary->before_reset)
		dictionary->before_reset(dictionary->listener);
	size_t frames = dictionary->frames.count, contexts = dictionary->contexts.count;
	end_epoch(dictionary);
	start_epoch(dictionary);
	skip_stale_ids(dictionary, frames, contexts);
}

/* Room that is never used still costs memory where it shares a huge page. */
enum { SMALL_TABLE = 1 + (2047 >> DICTIONARY_SHRINK) };

/* Returns a table with room for one more, and unless it is small, for at least `full`. */
static void *with_room(struct dictionary *dictionary, void *items, size_t count, size_t *capacity,
		       size_t full, size_t size)
{
	if (count < *capacity)
		return items;
	*capacity = MAX(count < SMALL_TABLE ? SMALL_TABLE : full + full / 8, 2 * count + 1);
	void *larger = reallocate(NULL, *capacity, size);
	if (count)
		memcpy(larger, items, count * size);
	ARRAY_PUSH(dictionary->outgrown, items);
	return larger;
}

void dictionary_grow_pinned(struct dictionary *dictionary)
{
#define GIVE_ROOM(table, items, full, size)                                                     \
	((table).items = with_room(dictionary, (table).items, (table).count, &(table).capacity, \
				   full, size))
	GIVE_ROOM(dictionary->names.strings, items, FULL_NAMES, sizeof(struct text));
	GIVE_ROOM(dictionary->keys.strings, items, 0, sizeof(struct text));
	GIVE_ROOM(dictionary->field_counts, items, FULL_FIELDS, sizeof(uint16_t));
	GIVE_ROOM(dictionary->fields, keys, FULL_FIELDS, sizeof(struct field));
	GIVE_ROOM(dictionary->frames, keys, FULL_FRAMES, sizeof(struct frame));
	GIVE_ROOM(dictionary->contexts, keys, FULL_CONTEXTS, sizeof(struct context));
#undef GIVE_ROOM
}

void dictionary_pin(struct dictionary *dictionary)
{
	dictionary->is_pinned = true;
}

name_id intern_name(struct dictionary *dictionary, struct text value)
{
	dictionary_make_room(dictionary, ARRAY_HAS_ROOM(dictionary->names.strings));
	return string_table_intern(&dictionary->names, value);
}

name_id intern_foreign_name(struct dictionary *dictionary, struct text value)
{
	if (is_stream_value(value))
		return intern_name(dictionary, value);
	struct buffer clean = { 0 };
	add_stream_value(&clean, value);
	name_id name = intern_name(dictionary, buffer_text(&clean));
	buffer_release(&clean);
	return name;
}

name_id append_foreign_name(struct dictionary *dictionary, struct text value)
{
	dictionary_make_room(dictionary, ARRAY_HAS_ROOM(dictionary->names.strings));
	return is_stream_value(value) ? string_table_append(&dictionary->names, value)
				      : intern_foreign_name(dictionary, value);
}

key_id intern_key(struct dictionary *dictionary, struct text key)
{
	dictionary_make_room(dictionary, ARRAY_HAS_ROOM(dictionary->keys.strings));
	key_id id = string_table_intern(&dictionary->keys, key);
	if (dictionary->keys.bytes > LIMIT_RECORD_BYTES)
		fail("the names of the input's fields are past the limit of %d MiB in all",
		     LIMIT_RECORD_BYTES >> 20);
	ARRAY_EXTEND(dictionary->key_is_used, (size_t)id + 1);
	return id;
}

void dictionary_index_contexts(struct dictionary *dictionary)
{
	for (uint32_t id = dictionary->first_context; id < dictionary->contexts.count; id++)
		tuple_table_index(&dictionary->contexts, id, sizeof(struct context));
}

frame_id intern_empty_frame(struct dictionary *dictionary)
{
	return intern_frame(dictionary, (struct frame){ 0 });
}

static name_id import_name(struct dictionary *to, const struct dictionary *from, name_id name)
{
	return intern_name(to, name_text(from, name));
}

static fields_id import_fields(struct dictionary *to, const struct dictionary *from,
			       fields_id fields)
{
	if (!fields)
		return 0;
	struct field field = *field_of(from, fields);
	field.previous = import_fields(to, from, field.previous);
	field.key = intern_key(to, key_text(from, field.key));
	field.value = import_name(to, from, field.value);
	return intern_field(to, field);
}

frame_id import_frame(struct dictionary *to, const struct dictionary *from, frame_id frame)
{
	struct frame copy = *frame_of(from, frame);
	copy.file = import_name(to, from, copy.file);
	copy.symbol = import_name(to, from, copy.symbol);
	copy.fields = import_fields(to, from, copy.fields);
	return intern_frame(to, copy);
}

context_id import_context(struct dictionary *to, const struct dictionary *from, context_id context)
{
	struct context copy = *context_of(from, context);
	copy.event = import_name(to, from, copy.event);
	copy.thread_name = import_name(to, from, copy.thread_name);
	copy.input = import_name(to, from, copy.input);
	copy.fields = import_fields(to, from, copy.fields);
	return intern_context(to, copy);
}
