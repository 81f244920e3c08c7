/*
 * simpleperf's protobuf trace, as Android Studio saves it. Names come after the samples that use
 * them, so it is read twice.
 */
#include "base/limits.h"
#include "input/format.h"
#include "input/perf/proto_tables.h"
#include "stream/fields.h"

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
