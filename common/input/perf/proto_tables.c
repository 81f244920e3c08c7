#include "input/perf/proto_tables.h"

#include <errno.h>

#include "base/limits.h"
#include "os/file.h"
#include "stream/record.h"

enum { TRACE_VERSION = 1, VERSION_SIZE = 2, LENGTH_SIZE = 4 };

enum { FILE_ID = 1, FILE_PATH, FILE_SYMBOL };
enum { THREAD_TID = 1, THREAD_PID, THREAD_NAME };
enum { META_EVENT = 1, META_PACKAGE, META_BUILD_TYPE = 5, META_TRACE_OFFCPU };
enum { LOST_COUNT = 2 };

struct trace_reader trace_open(int fd, const char *name)
{
	if (!file_seek(fd, 0))
		fail("cannot rewind %s: %s", name, strerror(errno));
	struct trace_reader reader = { .input = input_from_fd(fd, name) };
	struct cursor header =
		cursor_over(input_peek(reader.input, strlen(TRACE_MAGIC) + VERSION_SIZE));
	cursor_bytes(&header, strlen(TRACE_MAGIC));
	unsigned version = cursor_u16(&header);
	if (header.bad)
		fail("%s is cut short in its header; copy it again", name);
	if (version != TRACE_VERSION)
		fail("%s is a trace of version %u, and only version %d can be read; decode its "
		     "perf.data instead",
		     name, version, TRACE_VERSION);
	input_consume(reader.input, header.at);
	return reader;
}

void trace_fail(const struct trace_reader *reader, const char *problem)
{
	fail("%s: at byte %" PRIu64 ", %s; if a transfer in text mode damaged the trace, copy it "
	     "again with adb pull",
	     reader->input->name, reader->offset, problem);
}

void trace_check(const struct trace_reader *reader, const struct cursor *fields)
{
	if (fields->bad)
		trace_fail(reader, "the message is malformed");
}

bool trace_next(struct trace_reader *reader, struct protobuf_field *message)
{
	reader->offset = input_offset(reader->input);
	struct cursor bytes = cursor_over(input_peek(reader->input, LENGTH_SIZE));
	size_t size = cursor_u32(&bytes);
	if (size > LIMIT_RECORD_BYTES)
		trace_fail(reader, "the message is past the limit of 64 MiB");
	bytes = cursor_over(input_peek(reader->input, LENGTH_SIZE + size));
	cursor_u32(&bytes);
	struct cursor fields = cursor_over(cursor_bytes(&bytes, size));
	reader->is_cut = bytes.bad;
	if (reader->is_cut)
		return false;
	input_consume(reader->input, bytes.at);
	if (!size && input_peek(reader->input, 1).size)
		trace_fail(reader, "more follows the end of the trace");
	if (!size)
		return false;
	protobuf_next(&fields, message);
	fields.bad |= cursor_left(&fields) > 0;
	trace_check(reader, &fields);
	return true;
}

static void read_file(struct trace_tables *tables, struct cursor *fields)
{
	uint64_t id = 0;
	struct trace_file file = { .path = TEXT("unknown"), .first_symbol = tables->symbols.count };
	for (struct protobuf_field field; protobuf_next(fields, &field);) {
		if (field.number == FILE_ID)
			id = field.value;
		else if (field.number == FILE_PATH)
			file.path = arena_copy(&tables->arena, field.bytes);
		else if (field.number == FILE_SYMBOL)
			ARRAY_PUSH(tables->symbols, arena_copy(&tables->arena, field.bytes));
	}
	file.symbol_count = tables->symbols.count - file.first_symbol;
	size_t index = tuple_table_intern(&tables->file_ids, &id, sizeof(id));
	ARRAY_EXTEND(tables->files, index + 1);
	tables->files.items[index] = file;
}

static void read_thread(struct trace_tables *tables, struct cursor *fields)
{
	int64_t tid = 0;
	struct proto_thread thread = { .name = TEXT("unknown") };
	for (struct protobuf_field field; protobuf_next(fields, &field);) {
		if (field.number == THREAD_TID)
			tid = trace_id(field.value);
		else if (field.number == THREAD_PID)
			thread.pid = trace_id(field.value);
		else if (field.number == THREAD_NAME)
			thread.name = arena_copy(&tables->arena, field.bytes);
	}
	size_t index = tuple_table_intern(&tables->thread_ids, &tid, sizeof(tid));
	ARRAY_EXTEND(tables->threads, index + 1);
	tables->threads.items[index] = thread;
}

static void read_meta(struct trace_tables *tables, struct cursor *fields)
{
	static const char *const keys[] = { "app_package_name", "app_type", "android_sdk_version",
					    "android_build_type" };
	for (struct protobuf_field field; protobuf_next(fields, &field);) {
		if (field.number == META_EVENT)
			ARRAY_PUSH(tables->events, arena_copy(&tables->arena, field.bytes));
		else if (field.number == META_TRACE_OFFCPU)
			tables->trace_offcpu = field.value;
		else if (field.number >= META_PACKAGE && field.number <= META_BUILD_TYPE &&
			 field.bytes.size)
			record_add(&tables->meta_fields, keys[field.number - META_PACKAGE],
				   field.bytes);
	}
}

static void read_lost(struct trace_tables *tables, struct cursor *fields)
{
	for (struct protobuf_field field; protobuf_next(fields, &field);)
		if (field.number == LOST_COUNT)
			tables->lost = checked_add(tables->lost, field.value);
}

void trace_tables_read(struct trace_tables *tables, struct trace_reader *reader)
{
	for (struct protobuf_field message; trace_next(reader, &message);) {
		struct cursor fields = cursor_over(message.bytes);
		if (message.number == TRACE_FILE)
			read_file(tables, &fields);
		else if (message.number == TRACE_THREAD)
			read_thread(tables, &fields);
		else if (message.number == TRACE_META)
			read_meta(tables, &fields);
		else if (message.number == TRACE_LOST)
			read_lost(tables, &fields);
		else if (message.number != TRACE_SAMPLE && message.number != TRACE_SWITCH)
			trace_fail(reader, "a message of an unknown kind may hold samples");
		trace_check(reader, &fields);
	}
}

const struct trace_file *trace_tables_file(struct trace_tables *tables, uint64_t id)
{
	uint32_t index;
	bool found = tuple_table_find(&tables->file_ids, &id, sizeof(id), &index);
	return found ? &tables->files.items[index] : NULL;
}

const struct proto_thread *trace_tables_thread(struct trace_tables *tables, int64_t tid)
{
	uint32_t index;
	bool found = tuple_table_find(&tables->thread_ids, &tid, sizeof(tid), &index);
	return found ? &tables->threads.items[index] : NULL;
}

void trace_tables_release(struct trace_tables *tables)
{
	free(tables->events.items);
	free(tables->symbols.items);
	free(tables->files.items);
	free(tables->threads.items);
	buffer_release(&tables->meta_fields);
	tuple_table_release(&tables->file_ids);
	tuple_table_release(&tables->thread_ids);
	arena_release(&tables->arena);
}
