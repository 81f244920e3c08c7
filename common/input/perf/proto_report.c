/*
 * simpleperf's protobuf trace, as Android Studio saves it. Names come after the samples that use
 * them, so it is read twice.
 */
#include <errno.h>

#include "base/limits.h"
#include "base/protobuf.h"
#include "input/format.h"
#include "os/file.h"
#include "os/input.h"
#include "stream/dictionary.h"
#include "stream/fields.h"
#include "stream/record.h"

/* The messages of simpleperf's protobuf trace, and the tables that follow its samples. */

#define TRACE_MAGIC "SIMPLEPERF"

enum trace_message {
	TRACE_SAMPLE = 1,
	TRACE_LOST,
	TRACE_FILE,
	TRACE_THREAD,
	TRACE_META,
	TRACE_SWITCH,
};

/* One pass over a trace. */
struct trace_reader {
	struct input *input;
	uint64_t offset; /* of the message last read */
	bool is_cut;
};

struct trace_file {
	struct text path;
	size_t first_symbol, symbol_count;
};

struct proto_thread {
	int64_t pid;
	struct text name;
};

/* Empty when zeroed. */
struct trace_tables {
	bool trace_offcpu;
	ARRAY(struct text) events, symbols;
	struct buffer meta_fields;
	uint64_t lost;

	struct tuple_table file_ids, thread_ids;
	ARRAY(struct trace_file) files;
	ARRAY(struct proto_thread) threads;
	struct arena arena;
};

/* Thread and process ids are 32 bits wide, and signed in some messages only. */
static inline int64_t trace_id(uint64_t value)
{
	return (int32_t)value;
}

enum { TRACE_VERSION = 1, VERSION_SIZE = 2, LENGTH_SIZE = 4 };

enum { FILE_ID = 1, FILE_PATH, FILE_SYMBOL };
enum { THREAD_TID = 1, THREAD_PID, THREAD_NAME };
enum { META_EVENT = 1, META_PACKAGE, META_BUILD_TYPE = 5, META_TRACE_OFFCPU };
enum { LOST_COUNT = 2 };

/* From the start of `fd`, past the magic and version. Release with input_close(reader.input). */
static struct trace_reader trace_open(int fd, const char *name)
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

static void trace_fail(const struct trace_reader *reader, const char *problem)
{
	fail("%s: at byte %" PRIu64 ", %s; if a transfer in text mode damaged the trace, copy it "
	     "again with adb pull",
	     reader->input->name, reader->offset, problem);
}

/* Fails when `fields` was malformed. */
static void trace_check(const struct trace_reader *reader, const struct cursor *fields)
{
	if (fields->bad)
		trace_fail(reader, "the message is malformed");
}

/* The number of `message` is an enum trace_message. It lasts until the next call. */
static bool trace_next(struct trace_reader *reader, struct protobuf_field *message)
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

/* Reads to the end. */
static void trace_tables_read(struct trace_tables *tables, struct trace_reader *reader)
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

/* NULL when the trace does not list it. */
static const struct trace_file *trace_tables_file(struct trace_tables *tables, uint64_t id)
{
	uint32_t index;
	bool found = tuple_table_find(&tables->file_ids, &id, sizeof(id), &index);
	return found ? &tables->files.items[index] : NULL;
}

static const struct proto_thread *trace_tables_thread(struct trace_tables *tables, int64_t tid)
{
	uint32_t index;
	bool found = tuple_table_find(&tables->thread_ids, &tid, sizeof(tid), &index);
	return found ? &tables->threads.items[index] : NULL;
}

static void trace_tables_release(struct trace_tables *tables)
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

enum { SAMPLE_TIME = 1, SAMPLE_TID, SAMPLE_FRAME, SAMPLE_WEIGHT, SAMPLE_EVENT };
enum { FRAME_ADDRESS = 1, FRAME_FILE, FRAME_SYMBOL, FRAME_EXECUTION };
enum { SWITCH_IS_IN = 1, SWITCH_TIME, SWITCH_TID };
enum { EXECUTION_ART = 3 };

struct trace {
	const struct decode_options *options;
	struct sink *sink;
	struct dictionary *dictionary;
	struct trace_reader reader;
	struct trace_tables tables;
	frame_list stack;
	struct buffer name;
};

static struct protobuf_numbers read_numbers(const struct trace *trace, struct text message)
{
	struct protobuf_numbers numbers;
	trace_check(&trace->reader,
		    &(struct cursor){ .bad = !protobuf_read_numbers(message, &numbers) });
	return numbers;
}

static struct text symbol_of(struct trace *trace, const struct trace_file *file,
			     const struct protobuf_numbers *frame)
{
	uint32_t index = (uint32_t)frame->of[FRAME_SYMBOL];
	if (index < file->symbol_count)
		return trace->tables.symbols.items[file->first_symbol + index];
	trace->name.size = 0;
	buffer_printf(&trace->name, "*%.*s[+%" PRIx64 "]", TEXT_ARG(text_base_name(file->path)),
		      frame->of[FRAME_ADDRESS]);
	return buffer_text(&trace->name);
}

static fields_id execution_type(struct dictionary *dictionary, uint64_t type)
{
	static const char *const names[] = { "native_method", "interpreted_jvm_method",
					     "jit_jvm_method", "art_method" };
	const char *name = type < COUNT_OF(names) ? names[type] : "unknown";
	return fields_append(dictionary, 0, intern_key(dictionary, TEXT("execution_type")),
			     intern_name(dictionary, text_of(name)));
}

static void add_frame(struct trace *trace, struct text message)
{
	struct protobuf_numbers numbers = read_numbers(trace, message);
	if (numbers.of[FRAME_EXECUTION] == EXECUTION_ART && !trace->options->show_art_frames)
		return;
	if (trace->stack.count == LIMIT_STACK_DEPTH)
		trace_fail(&trace->reader, "the stack is deeper than the limit of 65536 frames");
	const struct trace_file unlisted = { .path = TEXT("unknown") };
	const struct trace_file *file = trace_tables_file(&trace->tables, numbers.of[FRAME_FILE]);
	file = file ? file : &unlisted;
	struct frame frame = { .address = numbers.of[FRAME_ADDRESS] };
	frame.file = intern_foreign_name(trace->dictionary, file->path);
	frame.symbol = intern_foreign_name(trace->dictionary, symbol_of(trace, file, &numbers));
	if (trace->options->show_execution_type)
		frame.fields = execution_type(trace->dictionary, numbers.of[FRAME_EXECUTION]);
	ARRAY_PUSH(trace->stack, intern_frame(trace->dictionary, frame));
}

static context_id context_for(struct trace *trace, const struct protobuf_numbers *sample)
{
	struct context context = EMPTY_CONTEXT;
	context.tid = trace_id(sample->of[SAMPLE_TID]);
	const struct proto_thread *thread = trace_tables_thread(&trace->tables, context.tid);
	context.pid = thread ? thread->pid : NO_ID;
	context.thread_name =
		intern_foreign_name(trace->dictionary, thread ? thread->name : TEXT("unknown"));
	uint64_t event = sample->of[SAMPLE_EVENT];
	trace->name.size = 0;
	if (event < trace->tables.events.count)
		buffer_add(&trace->name, trace->tables.events.items[event]);
	else
		buffer_printf(&trace->name, "event %" PRIu64, event);
	context.event = intern_foreign_name(trace->dictionary, buffer_text(&trace->name));
	return intern_context(trace->dictionary, context);
}

static void read_sample(struct trace *trace, struct text message)
{
	struct protobuf_numbers numbers = read_numbers(trace, message);
	trace->stack.count = 0;
	struct cursor fields = cursor_over(message);
	for (struct protobuf_field field; protobuf_next(&fields, &field);)
		if (field.number == SAMPLE_FRAME)
			add_frame(trace, field.bytes);
	if (!trace->stack.count)
		ARRAY_PUSH(trace->stack, intern_empty_frame(trace->dictionary));
	struct sample sample = { .time = numbers.of[SAMPLE_TIME],
				 .weight = numbers.of[SAMPLE_WEIGHT],
				 .count = 1,
				 .context = context_for(trace, &numbers),
				 .depth = (uint32_t)trace->stack.count,
				 .frames = trace->stack.items };
	sink_sample(trace->sink, &sample);
}

static void read_switch(struct trace *trace, struct text message)
{
	struct protobuf_numbers numbers = read_numbers(trace, message);
	struct context_switch change = { .time = numbers.of[SWITCH_TIME],
					 .tid = trace_id(numbers.of[SWITCH_TID]),
					 .cpu = NO_ID,
					 .kind = numbers.of[SWITCH_IS_IN] ? SWITCH_IN
									  : SWITCH_OUT };
	sink_switch(trace->sink, change);
}

static void read_samples(struct trace *trace)
{
	for (struct protobuf_field message; trace_next(&trace->reader, &message);) {
		sink_checkpoint(trace->sink);
		if (message.number == TRACE_SAMPLE)
			read_sample(trace, message.bytes);
		else if (message.number == TRACE_SWITCH)
			read_switch(trace, message.bytes);
	}
	if (trace->reader.is_cut)
		sink_truncated(trace->sink,
			       "it is cut short at byte %" PRIu64
			       ", and the names of files, symbols and threads come last",
			       trace->reader.offset);
}

static void read_trace(struct input *input, const struct decode_options *options, struct sink *sink)
{
	struct trace trace = { .options = options,
			       .sink = sink,
			       .dictionary = sink_dictionary(sink) };
	int fd = input_seekable(input);
	trace.reader = trace_open(fd, input->name);
	trace_tables_read(&trace.tables, &trace.reader);
	input_close(trace.reader.input);

	struct recording_meta meta = { .order = ORDER_NONE,
				       .trace_offcpu = trace.tables.trace_offcpu,
				       .events = trace.tables.events.items,
				       .event_count = trace.tables.events.count,
				       .fields = buffer_text(&trace.tables.meta_fields) };
	sink_begin(sink, &meta);
	sink_lost(sink, trace.tables.lost);
	trace.reader = trace_open(fd, input->name);
	read_samples(&trace);
	input_close(trace.reader.input);
	trace_tables_release(&trace.tables);
	free(trace.stack.items);
	buffer_release(&trace.name);
	sink_end(sink);
}

static bool recognise_trace(struct text start)
{
	return text_starts_with(start, TRACE_MAGIC);
}

const struct format proto_report_format = {
	.name = "simpleperf's protobuf trace",
	.is_binary = true,
	.is_symbolized = true,
	.recognise = recognise_trace,
	.read = read_trace,
};
