#include "stream/fields.h"

#include "base/buffer.h"
#include "base/limits.h"

static inline void make_room_for_field(struct dictionary *dictionary)
{
	dictionary_make_room(dictionary, ARRAY_HAS_ROOM(dictionary->fields) &&
						 ARRAY_HAS_ROOM(dictionary->field_counts));
}

static inline void count_new_field(struct dictionary *dictionary, struct field field)
{
	uint16_t before = dictionary->field_counts.items[field.previous];
	if (before == LIMIT_FIELDS)
		fail("a sample or frame has more than the limit of %d added fields", LIMIT_FIELDS);
	ARRAY_PUSH(dictionary->field_counts, (uint16_t)(before + 1));
	if (!dictionary->key_is_used.items[field.key] &&
	    dictionary->used_keys++ == LIMIT_FIELD_KEYS)
		fail("the input is past the limit of %d differently named fields",
		     LIMIT_FIELD_KEYS);
	dictionary->key_is_used.items[field.key] = true;
}

__attribute__((flatten)) fields_id intern_field(struct dictionary *dictionary, struct field field)
{
	make_room_for_field(dictionary);
	fields_id id = tuple_table_intern(&dictionary->fields, &field, sizeof(field));
	if (id == dictionary->field_counts.count)
		count_new_field(dictionary, field);
	return id;
}

context_id append_context(struct dictionary *dictionary, struct context context,
			  const struct field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct field field = fields[i];
		field.previous = context.fields;
		make_room_for_field(dictionary);
		context.fields = tuple_table_append(&dictionary->fields, &field, sizeof(field));
		count_new_field(dictionary, field);
	}
	dictionary_make_room(dictionary, ARRAY_HAS_ROOM(dictionary->contexts));
	return tuple_table_append(&dictionary->contexts, &context, sizeof(context));
}

static key_id intern_prefixed_key(struct dictionary *dictionary, const char *prefix,
				  struct text name)
{
	struct buffer key = { 0 };
	buffer_add(&key, text_of(prefix));
	buffer_add(&key, name);
	key_id id = intern_key(dictionary, buffer_text(&key));
	buffer_release(&key);
	return id;
}

key_id intern_label_key(struct dictionary *dictionary, struct text name)
{
	return intern_prefixed_key(dictionary, LABEL_PREFIX, name);
}

key_id intern_frame_label_key(struct dictionary *dictionary, struct text name)
{
	return intern_prefixed_key(dictionary, FRAME_LABEL_PREFIX, name);
}

name_id fields_find(const struct dictionary *dictionary, fields_id fields, key_id key)
{
	name_id value = 0;
	for (; fields; fields = field_of(dictionary, fields)->previous)
		if (field_of(dictionary, fields)->key == key)
			value = field_of(dictionary, fields)->value;
	return value;
}

bool fields_contain(const struct dictionary *dictionary, fields_id fields, key_id key,
		    name_id value)
{
	for (; fields; fields = field_of(dictionary, fields)->previous)
		if (field_of(dictionary, fields)->key == key &&
		    field_of(dictionary, fields)->value == value)
			return true;
	return false;
}

size_t fields_list(const struct dictionary *dictionary, fields_id fields, struct field *out)
{
	size_t count = dictionary->field_counts.items[fields];
	for (size_t i = count; i--; fields = out[i].previous)
		out[i] = *field_of(dictionary, fields);
	return count;
}

fields_id fields_append(struct dictionary *dictionary, fields_id fields, key_id key, name_id value)
{
	return intern_field(dictionary, (struct field){ fields, key, value, 0 });
}

fields_id fields_without(struct dictionary *dictionary, fields_id fields, key_id key)
{
	if (!fields)
		return 0;
	struct field field = *field_of(dictionary, fields);
	field.previous = fields_without(dictionary, field.previous, key);
	return field.key == key ? field.previous : intern_field(dictionary, field);
}

fields_id fields_set(struct dictionary *dictionary, fields_id fields, key_id key, name_id value)
{
	struct field list[LIMIT_FIELDS];
	size_t count = fields_list(dictionary, fields, list);
	fields_id result = 0;
	bool replaced = false;
	for (size_t i = 0; i < count; i++) {
		if (list[i].key == key && replaced)
			continue;
		if (list[i].key == key) {
			list[i].value = value;
			replaced = true;
		}
		list[i].previous = result;
		result = intern_field(dictionary, list[i]);
	}
	return replaced ? result : fields_append(dictionary, result, key, value);
}

static bool has_field(const struct dictionary *dictionary, const struct frame *frame, key_id key,
		      const char *value)
{
	return text_is(name_text(dictionary, fields_find(dictionary, frame->fields, key)), value);
}

bool frame_is_inlined(const struct dictionary *dictionary, const struct frame *frame)
{
	return has_field(dictionary, frame, KEY_INLINED, "true");
}

static bool is_kernel_file(struct text path)
{
	struct text name = text_base_name(path);
	return text_starts_with(path, "[kernel.") || text_starts_with(path, "[guest.kernel") ||
	       text_is(name, "vmlinux") || text_starts_with(name, "vmlinux-") ||
	       text_ends_with(name, ".ko") || text_ends_with(name, ".ko.xz") ||
	       text_ends_with(name, ".ko.zst") || text_ends_with(name, ".ko.gz");
}

bool frame_is_kernel(const struct dictionary *dictionary, const struct frame *frame)
{
	if (fields_find(dictionary, frame->fields, KEY_MODE))
		return has_field(dictionary, frame, KEY_MODE, "kernel");
	struct text file = name_text(dictionary, frame->file);
	/* The vsyscall page is the one piece of user code in the kernel's half. */
	return is_kernel_file(file) ||
	       (frame->address >> 56 == 0xff && !text_is(file, "[vsyscall]"));
}

struct frame frame_without_address(struct dictionary *dictionary, struct frame frame,
				   bool is_kernel)
{
	frame.address = 0;
	if (frame_is_kernel(dictionary, &frame) != is_kernel) {
		name_id mode = intern_name(dictionary, is_kernel ? TEXT("kernel") : TEXT("user"));
		frame.fields = fields_set(dictionary, frame.fields, KEY_MODE, mode);
	}
	return frame;
}
