#include "input/perf/file/file_table.h"

#include "base/protobuf.h"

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

bool read_file_table(struct files *files, struct text table)
{
	return read_entries(files, table, read_entry);
}

bool read_old_file_table(struct files *files, struct text table)
{
	return read_entries(files, table, read_old_entry);
}
