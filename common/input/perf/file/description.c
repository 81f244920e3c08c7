#include "input/perf/file/description.h"

#include "base/protobuf.h"
#include "stream/record.h"
#include "symbols/text_symbols.h"

/* simpleperf's tables of files, which carry the symbols that it found on the device. */

enum { FILE_PATH = 1, FILE_TYPE, FILE_MIN_ADDRESS, FILE_SYMBOL, FILE_OF_ELF = 6, FILE_OF_MODULE };
enum { SYMBOL_ADDRESS = 1, SYMBOL_SIZE, SYMBOL_NAME };
enum { BASE_OFFSET = 1 };

struct file_entry {
	struct text path, packed_symbols;
	uint64_t type, min_address, base_offset;
	size_t symbol_count;
};

static void add_entry(struct files *files, const struct file_entry *entry,
		      void (*unpack_symbols)(struct file *))
{
	if (entry->type >= FILE_UNKNOWN)
		return;
	struct file *file = entry->type == FILE_KERNEL
				    ? files->kernel
				    : files_get(files, entry->path, (struct file_identity){ 0 },
						(enum file_kind)entry->type);
	file_recorded_symbols(file); /* of an earlier entry, in a merged recording */
	file->is_listed = true;
	file->min_address = entry->min_address;
	file->base_offset = entry->base_offset;
	file->packed_symbols = entry->packed_symbols;
	file->unpack_symbols = entry->symbol_count ? unpack_symbols : NULL;
	files->has_symbol_maps |= file->kind == FILE_SYMBOL_MAP;
}

static void unpack_symbol(struct file *file, struct text message)
{
	struct cursor in = cursor_over(message);
	uint64_t address = 0, size = 0;
	struct text name = TEXT("");
	for (struct protobuf_field field; protobuf_next(&in, &field);) {
		if (field.number == SYMBOL_ADDRESS)
			address = field.value;
		else if (field.number == SYMBOL_SIZE)
			size = field.value;
		else if (field.number == SYMBOL_NAME)
			name = field.bytes;
	}
	if (!in.bad)
		symbol_table_add(&file->recorded, address, size, name);
}

static void unpack_symbols(struct file *file)
{
	struct cursor in = cursor_over(file->packed_symbols);
	for (struct protobuf_field field; protobuf_next(&in, &field);)
		if (field.number == FILE_SYMBOL)
			unpack_symbol(file, field.bytes);
}

static uint64_t base_offset_in(struct text message)
{
	struct cursor in = cursor_over(message);
	for (struct protobuf_field field; protobuf_next(&in, &field);)
		if (field.number == BASE_OFFSET)
			return field.value;
	return 0;
}

static bool read_entry(struct files *files, struct text message)
{
	struct cursor in = cursor_over(message);
	struct file_entry entry = { .path = TEXT(""), .packed_symbols = message };
	for (struct protobuf_field field; protobuf_next(&in, &field);) {
		if (field.number == FILE_PATH)
			entry.path = field.bytes;
		else if (field.number == FILE_TYPE)
			entry.type = field.value;
		else if (field.number == FILE_MIN_ADDRESS)
			entry.min_address = field.value;
		else if (field.number == FILE_SYMBOL)
			entry.symbol_count++;
		else if (field.number == FILE_OF_ELF || field.number == FILE_OF_MODULE)
			entry.base_offset = base_offset_in(field.bytes);
	}
	if (!in.bad)
		add_entry(files, &entry, unpack_symbols);
	return !in.bad;
}

/* Steps over one symbol, and adds it to `table` unless that is NULL. */
static void take_old_symbol(struct cursor *in, struct symbol_table *table)
{
	uint64_t address = cursor_u64(in), size = cursor_u32(in);
	struct text name = cursor_string(in);
	if (table)
		symbol_table_add(table, address, size, name);
}

static void unpack_old_symbols(struct file *file)
{
	for (struct cursor in = cursor_over(file->packed_symbols); cursor_left(&in);)
		take_old_symbol(&in, &file->recorded);
}

static bool read_old_entry(struct files *files, struct text bytes)
{
	struct cursor in = cursor_over(bytes);
	struct file_entry entry = { .path = cursor_string(&in),
				    .base_offset = UNKNOWN_BASE_OFFSET };
	entry.type = cursor_u32(&in);
	entry.min_address = cursor_u64(&in);
	entry.symbol_count = cursor_u32(&in);
	size_t symbols_at = in.at;
	for (size_t i = 0; i < entry.symbol_count && !in.bad; i++)
		take_old_symbol(&in, NULL);
	entry.packed_symbols = text_between(bytes.at + symbols_at, bytes.at + in.at);
	if ((entry.type == FILE_ELF || entry.type == FILE_MODULE) && cursor_left(&in))
		entry.base_offset = cursor_u64(&in);
	if (!in.bad)
		add_entry(files, &entry, unpack_old_symbols);
	return !in.bad;
}

static bool read_entries(struct files *files, struct text table,
			 bool (*read)(struct files *, struct text))
{
	struct cursor in = cursor_over(table);
	while (cursor_left(&in)) {
		struct text entry = cursor_bytes(&in, cursor_u32(&in));
		if (in.bad || !read(files, entry))
			return false;
	}
	return true;
}

/* Each is false for a malformed table. `table` is borrowed for as long as `files` lasts. */
static bool read_file_table(struct files *files, struct text table)
{
	return read_entries(files, table, read_entry);
}

static bool read_old_file_table(struct files *files, struct text table)
{
	return read_entries(files, table, read_old_entry);
}

enum { BUILD_ID_FIELD_SIZE = 24, UPDATE_OF_NAME = 2, COMPRESSION_ZSTD = 1 };

static struct text take_counted_name(struct cursor *in)
{
	return padded_name(cursor_bytes(in, cursor_u32(in)));
}

static void take_build_id(struct description *description, uint16_t misc, struct cursor *in)
{
	cursor_u32(in); /* pid */
	struct text id = cursor_bytes(in, BUILD_ID_FIELD_SIZE);
	struct text path = padded_name(cursor_rest(in));
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (in->bad || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	id.size = misc & MISC_BUILD_ID_SIZE ? MIN((uint8_t)id.at[BUILD_ID_SIZE], BUILD_ID_SIZE)
					    : BUILD_ID_SIZE;
	/* perf lists the kernel under the path of its vmlinux when it found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && text_starts_with(text_base_name(path), "vmlinux"))
		path = TEXT(KERNEL_PATH);
	files_list_build_id(&description->files, path, build_id_from_bytes(id));
}

/* The entry that starts `rest`, if a plausible one does. */
static bool is_build_id_entry(struct text rest, uint16_t *misc, size_t *size)
{
	struct cursor header = cursor_over(rest);
	uint32_t type = cursor_u32(&header);
	*misc = cursor_u16(&header);
	*size = cursor_u16(&header);
	return (type == 0 || type == RECORD_BUILD_ID) && *size <= rest.size &&
	       (*misc & PERF_RECORD_MISC_CPUMODE_MASK) &&
	       *size > RECORD_HEADER_SIZE + sizeof(uint32_t) + BUILD_ID_FIELD_SIZE;
}

static void take_build_ids(struct description *description, struct cursor *in)
{
	while (cursor_left(in)) {
		uint16_t misc;
		size_t size;
		struct text rest = { in->base + in->at, cursor_left(in) };
		if (!is_build_id_entry(rest, &misc, &size)) {
			/* perf 6.12 left zeros between the entries. */
			in->bad |= cursor_u8(in) != 0;
			continue;
		}
		struct cursor entry = cursor_over(cursor_bytes(in, size));
		cursor_bytes(&entry, RECORD_HEADER_SIZE);
		take_build_id(description, misc, &entry);
	}
}

static void take_event_names(struct events *events, struct cursor *in)
{
	uint32_t count = cursor_u32(in), attr_size = cursor_u32(in);
	for (size_t i = 0; i < count && i < events->list.count && !in->bad; i++) {
		cursor_bytes(in, attr_size);
		uint32_t id_count = cursor_u32(in);
		struct text name = take_counted_name(in);
		struct words ids = cursor_words(in, id_count);
		struct event *event = ids.count ? events_find(events, word_at(ids, 0)) : NULL;
		event = event ? event : &events->list.items[i];
		if (!event->name)
			event_set_name(event, name);
	}
}

static void take_meta(struct description *description, struct cursor *in)
{
	static const char *const shown[] = { "app_package_name", "app_type", "android_sdk_version",
					     "android_build_type" };
	struct text values[COUNT_OF(shown)] = { 0 };
	while (cursor_left(in)) {
		struct text key = cursor_string(in), value = cursor_string(in);
		if (text_is(key, "event_type_info"))
			events_name_from_list(&description->events, value);
		if (text_is(key, "trace_offcpu"))
			description->says_trace_offcpu = text_is(value, "true");
		for (size_t i = 0; i < COUNT_OF(shown); i++)
			if (text_is(key, shown[i]))
				values[i] = value;
	}
	for (size_t i = 0; i < COUNT_OF(shown); i++)
		if (values[i].size)
			record_add(&description->meta_fields, shown[i], values[i]);
}

static void take_compression(struct description *description, struct cursor *in)
{
	cursor_u32(in); /* version */
	uint32_t method = cursor_u32(in);
	if (method > COMPRESSION_ZSTD)
		fail("%s: its records are compressed by method %" PRIu32
		     ", which is not zstd; record without -z",
		     description->input_name, method);
	description->is_compressed = true;
}

bool feature_is_wanted(uint64_t feature)
{
	return (feature >= FEATURE_TRACING_DATA && feature <= FEATURE_ARCHITECTURE) ||
	       feature == FEATURE_EVENT_NAMES || feature == FEATURE_COMPRESSION ||
	       feature == FEATURE_OLD_FILES || feature == FEATURE_META || feature == FEATURE_FILES;
}

bool description_add_feature(struct description *description, uint64_t feature, struct text content)
{
	struct cursor in = cursor_over(content);
	if (!content.size)
		return true;
	switch (feature) {
	case FEATURE_TRACING_DATA:
		description->tracing_data = content;
		break;
	case FEATURE_BUILD_IDS:
		take_build_ids(description, &in);
		break;
	case FEATURE_HOST_NAME:
		description->host_name = take_counted_name(&in);
		break;
	case FEATURE_KERNEL_RELEASE:
		description->kernel_release = take_counted_name(&in);
		break;
	case FEATURE_PERF_VERSION:
		description->perf_version = take_counted_name(&in);
		break;
	case FEATURE_ARCHITECTURE:
		description->architecture = take_counted_name(&in);
		break;
	case FEATURE_EVENT_NAMES:
		description->event_names = content;
		take_event_names(&description->events, &in);
		break;
	case FEATURE_COMPRESSION:
		take_compression(description, &in);
		break;
	case FEATURE_META:
		take_meta(description, &in);
		break;
	case FEATURE_OLD_FILES:
		return read_old_file_table(&description->files, content);
	case FEATURE_FILES:
		return read_file_table(&description->files, content);
	default:
		break;
	}
	return !in.bad;
}

static void add_ids(struct description *description, size_t event, struct words ids)
{
	if (!events_add_ids(&description->events, event, ids))
		fail("%s: past the limit of %d event ids", description->input_name,
		     LIMIT_EVENT_IDS);
}

void description_add_event(struct description *description, struct text attr, struct words ids)
{
	if (!events_add(&description->events, attr))
		fail("%s: past the limit of %d events", description->input_name, LIMIT_EVENTS);
	add_ids(description, description->events.list.count - 1, ids);
}

static void take_attr(struct description *description, struct cursor *in)
{
	struct cursor head = *in;
	cursor_u32(&head); /* type */
	uint32_t size = cursor_u32(&head);
	struct text attr = cursor_bytes(in, size ? size : PERF_ATTR_SIZE_VER0);
	if (!in->bad)
		description_add_event(description, attr,
				      cursor_words(in, cursor_left(in) / sizeof(uint64_t)));
}

/* How perf 3 named events in pipe mode. */
static void take_event_type(struct events *events, struct cursor *in)
{
	uint64_t config = cursor_u64(in);
	struct text name = padded_name(cursor_rest(in));
	for (size_t i = 0; i < events->list.count; i++)
		if (events->list.items[i].config == config && !events->list.items[i].name) {
			event_set_name(&events->list.items[i], name);
			return;
		}
}

static void take_event_update(struct events *events, struct cursor *in)
{
	uint64_t kind = cursor_u64(in);
	struct event *event = events_find(events, cursor_u64(in));
	if (kind == UPDATE_OF_NAME && event)
		event_set_name(event, padded_name(cursor_rest(in)));
}

static void take_event_ids(struct description *description, struct cursor *in)
{
	for (uint64_t count = cursor_u64(in); count && !in->bad; count--) {
		uint64_t event = cursor_u64(in);
		in->bad |= event >= description->events.list.count;
		add_ids(description, event, cursor_words(in, 1));
	}
}

static bool take_feature(struct description *description, struct cursor *in)
{
	uint64_t feature = cursor_u64(in);
	if (!feature_is_wanted(feature) || feature >= FEATURE_FIRST_OF_SIMPLEPERF)
		return true;
	return description_add_feature(description, feature,
				       arena_copy(&description->arena, cursor_rest(in)));
}

static void take_tracing_data(struct description *description, struct text data)
{
	if (!description->tracing_data.at)
		description->tracing_data = arena_copy(&description->arena, data);
}

bool description_add_record(struct description *description, const struct record *record)
{
	struct cursor in = cursor_over(record->body);
	switch (record->type) {
	case RECORD_ATTR:
		take_attr(description, &in);
		break;
	case RECORD_EVENT_TYPE:
		take_event_type(&description->events, &in);
		break;
	case RECORD_TRACING_DATA:
		take_tracing_data(description, cursor_rest(&in));
		break;
	case RECORD_TRACING_DATA_OF_SIMPLEPERF:
		take_tracing_data(description, text_after(record->body, MIN(record->body.size, 4)));
		break;
	case RECORD_BUILD_ID:
		take_build_id(description, record->misc, &in);
		break;
	case RECORD_THREAD_MAP: /* a count, and then ids */
		description->follows_all_threads =
			cursor_u64(&in) == 1 && cursor_u32(&in) == UINT32_MAX;
		return true;
	case RECORD_EVENT_UPDATE:
		take_event_update(&description->events, &in);
		break;
	case RECORD_FEATURE:
		in.bad |= !take_feature(description, &in);
		break;
	case RECORD_KALLSYMS:
		kallsyms_parse(file_recorded_symbols(description->files.kernel),
			       cursor_bytes(&in, cursor_u32(&in)));
		break;
	case RECORD_EVENT_IDS:
		take_event_ids(description, &in);
		break;
	default:
		break;
	}
	return !in.bad;
}

void description_name_events(struct description *description)
{
	struct cursor names = cursor_over(description->event_names);
	take_event_names(&description->events, &names);
	events_finish_names(&description->events);
}

void description_release(struct description *description)
{
	buffer_release(&description->meta_fields);
	events_release(&description->events);
	files_release(&description->files);
	arena_release(&description->arena);
}
