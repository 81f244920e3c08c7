/* The frames of call stack samples. They are numbered in the first pass and named in the second. */
#include "base/limits.h"
#include "input/perfetto/perfetto.h"
#include "input/symbol_names.h"
#include "stream/fields.h"
#include "symbols/binary_record.h"
#include "symbols/demangle.h"

enum { CALLSTACK_FRAMES = 2, INLINE_FRAMES = 1 };
enum { FRAME_NAME = 2, FRAME_MAPPING, FRAME_ADDRESS, FRAME_SOURCE, FRAME_LINE };
enum { MAPPING_BUILD_ID = 2, MAPPING_PATH = 7 };
enum { LINE_FUNCTION = 1, LINE_FILE, LINE_NUMBER };

/* Strings are ids in `strings`, where 0 is empty. */
struct module_key {
	uint32_t path, build_id;
};

struct module {
	uint64_t variant;
	bool has_frames;
	struct binary *binary; /* from the second pass on, or NULL */
};

struct frame_key {
	uint64_t address;
	uint32_t module, name, source, line;
};

struct perfetto_stacks {
	struct string_table strings;
	struct tuple_table module_keys, frames;
	ARRAY(struct module) modules; /* by key */

	number_list frame_ids, path_ids;
	struct buffer scratch;
	source_line_list lines;
	/* The dictionary's frames for each in `frames`, which may have inlined ones, after their
	 * count. */
	frame_list expansions;
	struct memo starts; /* by id in `frames`: where its own are */
	struct reset_watch watch;
	struct symbol_names names;
	frame_list stack;
};

struct perfetto_stacks *perfetto_stacks_create(void)
{
	struct perfetto_stacks *stacks = NEW(struct perfetto_stacks);
	string_table_intern(&stacks->strings, TEXT(""));
	return stacks;
}

uint32_t perfetto_stacks_module(struct perfetto *perfetto, struct text path, struct text build_id)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	if (text_is(path, "/kernel"))
		path = TEXT(KERNEL_PATH);
	struct module_key key = { string_table_intern(&stacks->strings, path),
				  string_table_intern(&stacks->strings, build_id) };
	uint32_t index = tuple_table_intern(&stacks->module_keys, &key, sizeof(key));
	ARRAY_EXTEND(stacks->modules, (size_t)index + 1);
	return index;
}

/* A path is split at its slashes, and so is a name such as "[anon:a/b]". */
static uint32_t module_of_mapping(struct perfetto *perfetto, struct sequence *sequence,
				  uint64_t iid)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	const struct interned *entry = perfetto_look_up(perfetto, sequence, INTERNED_MAPPING, iid);
	struct text bytes = entry ? entry->bytes : TEXT("");
	struct small_message mapping;
	read_small_message(&perfetto->source, bytes, &mapping);
	read_repeated(&perfetto->source, bytes, MAPPING_PATH, &stacks->path_ids);
	struct buffer *path = &stacks->scratch;
	path->size = 0;
	for (size_t i = 0; i < stacks->path_ids.count; i++) {
		struct text part = perfetto_string(perfetto, sequence, INTERNED_PATH_PART,
						   stacks->path_ids.items[i]);
		if (i || !(text_starts_with(part, "/") || text_starts_with(part, "[")))
			buffer_add_byte(path, '/');
		buffer_add(path, part);
		if (path->size > LIMIT_LINE_BYTES) {
			packets_flaw(&perfetto->source, "has a path past the limit of 16 MiB");
			path->size = 0;
			break;
		}
	}
	return perfetto_stacks_module(perfetto, buffer_text(path),
				      perfetto_string(perfetto, sequence, INTERNED_BUILD_ID,
						      field_value(&mapping, MAPPING_BUILD_ID)));
}

static uint32_t number_frame(struct perfetto *perfetto, struct sequence *sequence, uint64_t iid)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	struct interned *entry = perfetto_look_up(perfetto, sequence, INTERNED_FRAME, iid);
	if (entry && entry->memo)
		return entry->memo - 1;
	struct small_message frame;
	read_small_message(&perfetto->source, entry ? entry->bytes : TEXT(""), &frame);
	struct text name = perfetto_string(perfetto, sequence, INTERNED_FUNCTION_NAME,
					   field_value(&frame, FRAME_NAME));
	struct text source = perfetto_string(perfetto, sequence, INTERNED_SOURCE_PATH,
					     field_value(&frame, FRAME_SOURCE));
	struct frame_key key = {
		.address = field_value(&frame, FRAME_ADDRESS),
		.module = module_of_mapping(perfetto, sequence, field_value(&frame, FRAME_MAPPING)),
		.name = string_table_intern(&stacks->strings, name),
		.source = string_table_intern(&stacks->strings, source),
		.line = (uint32_t)field_value(&frame, FRAME_LINE),
	};
	stacks->modules.items[key.module].has_frames = true;
	uint32_t number = tuple_table_intern(&stacks->frames, &key, sizeof(key));
	if (entry)
		entry->memo = number + 1;
	return number;
}

static bool is_too_deep(struct perfetto *perfetto)
{
	if (perfetto->stacks->frame_ids.count <= LIMIT_STACK_DEPTH)
		return false;
	packets_flaw(&perfetto->source, "has a stack past the limit of 65536 frames");
	return true;
}

void perfetto_stacks_add(struct perfetto *perfetto, struct sequence *sequence, uint64_t iid)
{
	number_list *ids = &perfetto->stacks->frame_ids;
	struct text stack = perfetto_string(perfetto, sequence, INTERNED_CALLSTACK, iid);
	read_repeated(&perfetto->source, stack, CALLSTACK_FRAMES, ids);
	for (size_t i = is_too_deep(perfetto) ? 0 : ids->count; i--;)
		add_protobuf_varint(&perfetto->held,
				    number_frame(perfetto, sequence, ids->items[i]));
}

struct source_line perfetto_source_line(struct perfetto *perfetto, struct text bytes)
{
	struct small_message line;
	read_small_message(&perfetto->source, bytes, &line);
	return (struct source_line){ field_bytes(&line, LINE_FUNCTION),
				     field_bytes(&line, LINE_FILE),
				     field_value(&line, LINE_NUMBER) };
}

void perfetto_stacks_add_inline(struct perfetto *perfetto, struct text stack)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	struct frame_key key = { .module = perfetto_stacks_module(perfetto, TEXT(""), TEXT("")) };
	stacks->frame_ids.count = 0;
	struct cursor rest = cursor_over(stack);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number != INLINE_FRAMES)
			continue;
		struct source_line line = perfetto_source_line(perfetto, field.bytes);
		key.name = string_table_intern(&stacks->strings, line.function);
		key.source = string_table_intern(&stacks->strings, line.file);
		key.line = (uint32_t)line.line;
		ARRAY_PUSH(stacks->frame_ids,
			   tuple_table_intern(&stacks->frames, &key, sizeof(key)));
	}
	for (size_t i = is_too_deep(perfetto) ? 0 : stacks->frame_ids.count; i--;)
		add_protobuf_varint(&perfetto->held, stacks->frame_ids.items[i]);
}

/* As the frames will show it. */
static name_id module_file(struct perfetto *perfetto, uint32_t module)
{
	const struct perfetto_stacks *stacks = perfetto->stacks;
	const struct module_key *keys = stacks->module_keys.keys;
	struct text path = string_table_text(&stacks->strings, keys[module].path);
	return intern_foreign_name(sink_dictionary(perfetto->sink),
				   text_trim(path).size ? path : TEXT("[unknown]"));
}

void perfetto_stacks_begin(struct perfetto *perfetto)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	const struct module_key *keys = stacks->module_keys.keys;
	uint64_t *variants = allocate(stacks->strings.strings.count, sizeof(*variants));
	for (uint32_t i = 0; i < stacks->modules.count; i++) {
		struct module *module = &stacks->modules.items[i];
		struct text path =
			name_text(sink_dictionary(perfetto->sink), module_file(perfetto, i));
		if (!module->has_frames || !text_starts_with(path, "/"))
			continue;
		module->variant = variants[keys[i].path]++;
		struct binary_record record = {
			.path = path,
			.build_id = build_id_from_bytes(
				string_table_text(&stacks->strings, keys[i].build_id)),
			.addresses = ADDRESSES_ELF,
			.variant = module->variant,
		};
		stacks->scratch.size = 0;
		binary_record_build(&stacks->scratch, &record);
		sink_record(perfetto->sink, buffer_text(&stacks->scratch));
		module->binary = finder_find(perfetto->options->finder, path, record.build_id);
		sink_note_binary(perfetto->sink, path, module->binary);
	}
	free(variants);
}

static name_id name_frame(struct perfetto *perfetto, struct frame_key key, struct text name,
			  name_id file)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	struct dictionary *dictionary = sink_dictionary(perfetto->sink);
	if (text_trim(name).size)
		return intern_readable_symbol(&stacks->names, dictionary, name);
	struct binary *binary = stacks->modules.items[key.module].binary;
	if (binary && symbol_tables_name(NULL, binary_symbols(binary), key.address, &name))
		return intern_foreign_name(dictionary, name);
	stacks->scratch.size = 0;
	add_placeholder_name(&stacks->scratch, name_text(dictionary, file), key.address);
	return intern_name(dictionary, buffer_text(&stacks->scratch));
}

static void add_field(struct dictionary *dictionary, struct frame *frame, key_id key,
		      struct buffer *value)
{
	frame->fields = fields_append(dictionary, frame->fields, key,
				      intern_foreign_name(dictionary, buffer_text(value)));
	value->size = 0;
}

static frame_id make_frame(struct perfetto *perfetto, struct frame_key key, struct source_line line,
			   bool is_inlined)
{
	struct dictionary *dictionary = sink_dictionary(perfetto->sink);
	struct buffer *value = &perfetto->stacks->scratch;
	struct frame frame = { .address = key.address, .file = module_file(perfetto, key.module) };
	frame.symbol = name_frame(perfetto, key, line.function, frame.file);
	uint64_t variant = perfetto->stacks->modules.items[key.module].variant;
	value->size = 0;
	if (variant) {
		buffer_printf(value, "%" PRIu64, variant);
		add_field(dictionary, &frame, intern_key(dictionary, TEXT(VARIANT_KEY)), value);
	}
	if (text_trim(line.file).size) {
		buffer_add(value, line.file);
		if (line.line)
			buffer_printf(value, ":%" PRIu64, line.line);
		add_field(dictionary, &frame, KEY_SOURCE, value);
	}
	if (is_inlined) {
		buffer_add(value, TEXT("true"));
		add_field(dictionary, &frame, KEY_INLINED, value);
	}
	return intern_frame(dictionary, frame);
}

/* Returns where its frames start. */
static uint32_t expand_frame(struct perfetto *perfetto, uint32_t number)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	struct frame_key key = ((const struct frame_key *)stacks->frames.keys)[number];
	const struct module_key *modules = stacks->module_keys.keys;
	source_line_list *lines = &stacks->lines;
	perfetto_symbols_look_up(perfetto, key.module, key.address, lines);
	if (!lines->count)
		ARRAY_PUSH(*lines,
			   (struct source_line){ TEXT(""),
						 string_table_text(&stacks->strings, key.source),
						 key.line });
	if (key.name)
		lines->items[lines->count - 1].function =
			string_table_text(&stacks->strings, key.name);
	perfetto_symbols_restore_java(
		perfetto, string_table_text(&stacks->strings, modules[key.module].path), lines);
	ARRAY_PUSH(stacks->expansions, (frame_id)lines->count);
	for (size_t i = 0; i < lines->count; i++) {
		frame_id frame = make_frame(perfetto, key, lines->items[i], i + 1 < lines->count);
		ARRAY_PUSH(stacks->expansions, frame);
	}
	return (uint32_t)(stacks->expansions.count - lines->count);
}

void perfetto_stacks_give(struct perfetto *perfetto, struct cursor *held, struct sample *sample)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	struct dictionary *dictionary = sink_dictionary(perfetto->sink);
	if (dictionary_was_reset(dictionary, &stacks->watch))
		stacks->expansions.count = 0;
	uint32_t *starts = memo_values(&stacks->starts, dictionary, stacks->frames.count);
	stacks->stack.count = 0;
	while (cursor_left(held)) {
		uint32_t number = (uint32_t)protobuf_varint(held);
		if (!starts[number])
			starts[number] = expand_frame(perfetto, number);
		const frame_id *frames = stacks->expansions.items + starts[number];
		for (uint32_t i = 0; i < frames[-1] && stacks->stack.count < LIMIT_STACK_DEPTH; i++)
			ARRAY_PUSH(stacks->stack, frames[i]);
	}
	if (!stacks->stack.count)
		ARRAY_PUSH(stacks->stack, intern_empty_frame(dictionary));
	sample->frames = stacks->stack.items;
	sample->depth = (uint32_t)stacks->stack.count;
}

void perfetto_stacks_finish(struct perfetto *perfetto)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	finder_check_unchanged(perfetto->options->finder);
	string_table_release(&stacks->strings);
	tuple_table_release(&stacks->module_keys);
	tuple_table_release(&stacks->frames);
	free(stacks->modules.items);
	free(stacks->lines.items);
	free(stacks->expansions.items);
	free(stacks->frame_ids.items);
	free(stacks->path_ids.items);
	free(stacks->stack.items);
	buffer_release(&stacks->scratch);
	memo_release(&stacks->starts);
	symbol_names_release(&stacks->names);
	free(stacks);
}
