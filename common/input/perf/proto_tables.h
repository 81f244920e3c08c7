/* The messages of simpleperf's protobuf trace, and the tables that follow its samples. */
#pragma once

#include "base/protobuf.h"
#include "os/input.h"
#include "stream/dictionary.h"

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

/* From the start of `fd`, past the magic and version. Release with input_close(reader.input). */
struct trace_reader trace_open(int fd, const char *name);
/* The number of `message` is an enum trace_message. It lasts until the next call. */
bool trace_next(struct trace_reader *reader, struct protobuf_field *message);
/* Fails when `fields` was malformed. */
void trace_check(const struct trace_reader *reader, const struct cursor *fields);
_Noreturn void trace_fail(const struct trace_reader *reader, const char *problem);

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

/* Reads to the end. */
void trace_tables_read(struct trace_tables *tables, struct trace_reader *reader);
/* NULL when the trace does not list it. */
const struct trace_file *trace_tables_file(struct trace_tables *tables, uint64_t id);
const struct proto_thread *trace_tables_thread(struct trace_tables *tables, int64_t tid);
void trace_tables_release(struct trace_tables *tables);

/* Thread and process ids are 32 bits wide, and signed in some messages only. */
static inline int64_t trace_id(uint64_t value)
{
	return (int32_t)value;
}
