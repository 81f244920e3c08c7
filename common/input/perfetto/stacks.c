/* The frames of call stack samples. They are numbered in the first pass and named in the second. */
#include "base/limits.h"
#include "input/perfetto/perfetto.h"
#include "input/symbol_names.h"
#include "stream/fields.h"
#include "symbols/binary_record.h"
#include "symbols/demangle.h"

enum { CALLSTACK_FRAMES = 2, FRAME_NAME = 2, FRAME_MAPPING, FRAME_ADDRESS };
enum { MAPPING_BUILD_ID = 2, MAPPING_PATH = 7 };
enum { MODULE_PATH = 1, MODULE_BUILD_ID, MODULE_ADDRESS };
enum { ADDRESS_VALUE = 1, ADDRESS_LINE, LINE_FUNCTION = 1 };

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
	uint32_t module, name;
};

struct perfetto_stacks {
	struct string_table strings;
	struct tuple_table module_keys, frames;
	ARRAY(struct module) modules; /* by key */
	/* What a symbolizer appended to the trace, by a frame_key without a name. */
	struct tuple_table late_keys;
	ARRAY(uint32_t) late_names;

	number_list frame_ids, path_ids;
	struct buffer scratch;
	struct memo known; /* by id in `frames`: the dictionary's */
	struct symbol_names names;
	frame_list stack;
};

struct perfetto_stacks *perfetto_stacks_create(void)
{
	struct perfetto_stacks *stacks = NEW(struct perfetto_stacks);
	string_table_intern(&stacks->strings, TEXT(""));
	return stacks;
}

static uint32_t find_module(struct perfetto_stacks *stacks, struct text path, struct text build_id)
{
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
		if (path->size > LIMIT_LINE_BYTES)
			packets_fail(&perfetto->source, "has a path past the limit of 16 MiB");
	}
	return find_module(stacks, buffer_text(path),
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
	struct frame_key key = {
		.address = field_value(&frame, FRAME_ADDRESS),
		.module = module_of_mapping(perfetto, sequence, field_value(&frame, FRAME_MAPPING)),
		.name = string_table_intern(&stacks->strings, name),
	};
	stacks->modules.items[key.module].has_frames = true;
	uint32_t number = tuple_table_intern(&stacks->frames, &key, sizeof(key));
	if (entry)
		entry->memo = number + 1;
	return number;
}

void perfetto_stacks_add(struct perfetto *perfetto, struct sequence *sequence, uint64_t iid)
{
	number_list *ids = &perfetto->stacks->frame_ids;
	struct text stack = perfetto_string(perfetto, sequence, INTERNED_CALLSTACK, iid);
	read_repeated(&perfetto->source, stack, CALLSTACK_FRAMES, ids);
	if (ids->count > LIMIT_STACK_DEPTH)
		packets_fail(&perfetto->source, "has a stack past the limit of 65536 frames");
	for (size_t i = ids->count; i--;)
		add_protobuf_varint(&perfetto->held,
				    number_frame(perfetto, sequence, ids->items[i]));
}

/* The last line is the function itself, and those before it are inlined. */
static void add_late_name(struct perfetto *perfetto, uint32_t module, struct text bytes)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	struct small_message message;
	read_small_message(&perfetto->source, bytes, &message);
	struct frame_key key = { field_value(&message, ADDRESS_VALUE), module, 0 };
	read_small_message(&perfetto->source, field_bytes(&message, ADDRESS_LINE), &message);
	size_t index = tuple_table_intern(&stacks->late_keys, &key, sizeof(key));
	ARRAY_EXTEND(stacks->late_names, index + 1);
	stacks->late_names.items[index] =
		string_table_intern(&stacks->strings, field_bytes(&message, LINE_FUNCTION));
}

void perfetto_stacks_add_symbols(struct perfetto *perfetto, const struct payload *payload)
{
	struct small_message message;
	read_small_message(&perfetto->source, payload->bytes, &message);
	uint32_t module = find_module(perfetto->stacks, field_bytes(&message, MODULE_PATH),
				      field_bytes(&message, MODULE_BUILD_ID));
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);)
		if (field.number == MODULE_ADDRESS)
			add_late_name(perfetto, module, field.bytes);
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

static name_id name_frame(struct perfetto *perfetto, struct frame_key key, name_id file)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	struct dictionary *dictionary = sink_dictionary(perfetto->sink);
	uint32_t late;
	if (!key.name && tuple_table_find(&stacks->late_keys, &key, sizeof(key), &late))
		key.name = stacks->late_names.items[late];
	struct text name = string_table_text(&stacks->strings, key.name);
	if (text_trim(name).size)
		return intern_readable_symbol(&stacks->names, dictionary, name);
	struct binary *binary = stacks->modules.items[key.module].binary;
	if (binary && symbol_tables_name(NULL, binary_symbols(binary), key.address, &name))
		return intern_foreign_name(dictionary, name);
	stacks->scratch.size = 0;
	add_placeholder_name(&stacks->scratch, name_text(dictionary, file), key.address);
	return intern_name(dictionary, buffer_text(&stacks->scratch));
}

static frame_id make_frame(struct perfetto *perfetto, uint32_t number)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	struct dictionary *dictionary = sink_dictionary(perfetto->sink);
	struct frame_key key = ((const struct frame_key *)stacks->frames.keys)[number];
	struct frame frame = { .address = key.address, .file = module_file(perfetto, key.module) };
	frame.symbol = name_frame(perfetto, key, frame.file);
	uint64_t variant = stacks->modules.items[key.module].variant;
	if (variant) {
		char digits[NUMBER_MAX_SIZE];
		struct text text = text_between(digits, put_decimal(digits, variant));
		frame.fields =
			fields_append(dictionary, 0, intern_key(dictionary, TEXT(VARIANT_KEY)),
				      intern_name(dictionary, text));
	}
	return intern_frame(dictionary, frame);
}

void perfetto_stacks_give(struct perfetto *perfetto, struct cursor *held, struct sample *sample)
{
	struct perfetto_stacks *stacks = perfetto->stacks;
	struct dictionary *dictionary = sink_dictionary(perfetto->sink);
	uint32_t *known = memo_values(&stacks->known, dictionary, stacks->frames.count);
	stacks->stack.count = 0;
	while (cursor_left(held)) {
		uint32_t number = (uint32_t)protobuf_varint(held);
		if (!known[number])
			known[number] = make_frame(perfetto, number) + 1;
		ARRAY_PUSH(stacks->stack, known[number] - 1);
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
	tuple_table_release(&stacks->late_keys);
	free(stacks->modules.items);
	free(stacks->late_names.items);
	free(stacks->frame_ids.items);
	free(stacks->path_ids.items);
	free(stacks->stack.items);
	buffer_release(&stacks->scratch);
	memo_release(&stacks->known);
	symbol_names_release(&stacks->names);
	free(stacks);
}
