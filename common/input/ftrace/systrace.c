/* systrace's HTML page: a viewer, and ftrace text in a script element or a JavaScript string. */
#include "input/format.h"
#include "input/ftrace/ftrace_text.h"
#include "os/lines.h"
#include "trace/model.h"

/* Lines of ftrace text on their way through the model, as one segment. */
/* The format of atrace, tracefs and trace-cmd report. */

struct text_trace {
	struct ftrace_parser parser;
	struct trace_model *model;
	struct sink *sink;
};

enum { SWITCH_SEARCH_SIZE = 32 << 10 };

static void add_to_model(void *model, const struct trace_event *event)
{
	trace_model_add(model, event);
}

static bool gives_pids(struct text lines)
{
	for (struct ftrace_line line; lines.size;)
		if (parse_ftrace_line(text_take_until(&lines, '\n'), &line) && line.pid != NO_ID &&
		    text_is(line.event, "sched_switch"))
			return true;
	return false;
}

/* Call it just before the first line is read from `input`. */
static void text_trace_begin(struct text_trace *trace, struct input *input,
			     const struct decode_options *options, struct sink *sink)
{
	/* Only what has already come, since the input may be live. */
	struct text start = input_peek(input, 1);
	start.size = MIN(start.size, SWITCH_SEARCH_SIZE);
	struct trace_source source = { .name = input->name,
				       .place_unit = "line",
				       .has_switches = text_find(start, " sched_switch: ") != NULL,
				       .has_pids = gives_pids(start),
				       .clocks = options->trace_clocks };
	trace->sink = sink;
	trace->model = trace_model_begin(sink, &source);
	trace->parser = (struct ftrace_parser){ .input = input,
						.bodies.clocks = trace_model_clocks(trace->model),
						.receive = add_to_model,
						.receiver = trace->model };
}

/* The line last read from the input, or the part of it that is the trace's. */
static void text_trace_add(struct text_trace *trace, struct text line)
{
	const struct input *input = trace->parser.input;
	if (!ftrace_parser_add(&trace->parser, line, input_line_was_ended(input)))
		sink_truncated(trace->sink,
			       "it is cut short in line %" PRIu64
			       ", or that line lacks only its newline",
			       input->line);
}

static void text_trace_end(struct text_trace *trace)
{
	ftrace_parser_finish(&trace->parser);
	if (trace->parser.damaged_lines)
		sink_incomplete(trace->sink);
	if (!trace->parser.events)
		warning("%s: the trace holds no events; name some to record, such as atrace's "
			"sched gfx view",
			trace->parser.input->name);
	trace_model_end(trace->model);
}

static void read_lines(struct input *input, const struct decode_options *options, struct sink *sink)
{
	struct text_trace trace;
	text_trace_begin(&trace, input, options, sink);
	for (struct text line; input_read_line(input, &line);)
		text_trace_add(&trace, line);
	text_trace_end(&trace);
}

static bool starts_zlib(struct text bytes)
{
	enum { DEFLATE_32K = 0x78, HEADER_DIVISOR = 31 };
	return bytes.size >= 2 && bytes.at[0] == DEFLATE_32K &&
	       (DEFLATE_32K << 8 | (unsigned char)bytes.at[1]) % HEADER_DIVISOR == 0;
}

/* Old adb puts the same number of CRs before every LF, even in compressed data. */
static void read_without_added_returns(struct input *input, size_t added, struct buffer *bytes)
{
	for (struct text rest; (rest = input_peek(input, 1)).size;
	     input_consume(input, rest.size)) {
		for (size_t i = 0; i < rest.size; i++) {
			if (rest.at[i] == '\n')
				bytes->size -= MIN(added, bytes->size);
			buffer_add_byte(bytes, rest.at[i]);
		}
	}
}

/* Consumes up to the data of atrace -z and returns true, or else consumes nothing. */
static bool find_compressed_data(struct input *input, size_t *added_returns)
{
	for (size_t offset = 0; offset < input_buffered(input).size;) {
		struct text raw = input_peek_line(input, offset), line = clean_line(raw);
		offset += raw.size;
		if (starts_ftrace_text(line)) {
			*added_returns = (size_t)(text_end(raw) - text_end(line)) - 1;
			if (!text_is(line, "TRACE:") ||
			    !starts_zlib(text_after(input_peek(input, offset + 2), offset)))
				return false;
			input_consume(input, offset);
			return true;
		}
	}
	return false;
}

/* The end of a longer file may be left after the data. Another trace may not. */
static void read_compressed(struct input *input, const struct decode_options *options,
			    struct sink *sink)
{
	input_inflate_rest(input);
	read_lines(input, options, sink);
	if (starts_ftrace_text(input_peek(input->packed, SWITCH_SEARCH_SIZE)))
		fail("%s holds another trace after its compressed data; pass each as a file of its "
		     "own",
		     input->name);
}

static void read_text_trace(struct input *input, const struct decode_options *options,
			    struct sink *sink)
{
	size_t added_returns;
	if (!find_compressed_data(input, &added_returns)) {
		read_lines(input, options, sink);
	} else if (!added_returns) {
		read_compressed(input, options, sink);
	} else {
		struct buffer packed = { 0 };
		read_without_added_returns(input, added_returns, &packed);
		struct input *mended = input_over(buffer_text(&packed), input->name);
		mended->allow_truncated = input->allow_truncated;
		read_compressed(mended, options, sink);
		input_close(mended);
		buffer_release(&packed);
	}
}

const struct format ftrace_format = {
	.name = "ftrace text",
	.is_symbolized = true,
	.recognise = starts_ftrace_text,
	.read = read_text_trace,
};

#define BLOCK_START "<script class=\"trace-data\""
#define BLOCK_END "</script>"
#define STRING_START "var linuxPerfData = \"\\"

enum { BLOCK_PEEK_SIZE = 32 << 10 };

/* A thread of the page's `ps` output, which knows the processes that the trace may not. */
struct listed_thread {
	int64_t pid, tid; /* NO_ID as `tid` stands for the process */
	struct text name;
};

struct systrace_page {
	struct input *input;
	const struct decode_options *options;
	struct sink *sink;
	ARRAY(struct listed_thread) threads;
	struct arena names;
	bool has_trace;
};

static bool recognise_systrace(struct text start)
{
	struct text line;
	return take_content_line(&start, &line) &&
	       (text_starts_with(text_trim_start(line), "<!DOCTYPE ") ||
		text_starts_with(text_trim_start(line), "<!doctype ") ||
		text_starts_with(text_trim_start(line), "<html"));
}

/* Each of these strips what is not the trace's from a line, and says whether it is the last. */
static bool strip_block_line(struct text *line)
{
	if (!text_ends_with(*line, BLOCK_END))
		return false;
	*line = text_trim_end((struct text){ line->at, line->size - strlen(BLOCK_END) });
	return true;
}

static bool strip_string_line(struct text *line)
{
	bool is_last = text_ends_with(*line, "\";");
	line->size -= is_last ? 2 : text_ends_with(*line, "\\");
	if (text_ends_with(*line, "\\n"))
		line->size -= 2;
	*line = text_trim_end(*line);
	return is_last;
}

static void read_trace(struct systrace_page *page, bool (*strip)(struct text *line))
{
	struct text_trace trace;
	text_trace_begin(&trace, page->input, page->options, page->sink);
	for (size_t i = 0; i < page->threads.count; i++) {
		struct trace_event event = BLANK_TRACE_EVENT;
		event.kind = TRACE_THREAD_NAME;
		event.target = page->threads.items[i].tid;
		event.target_pid = page->threads.items[i].pid;
		*(event.target == NO_ID ? &event.name : &event.target_name) =
			page->threads.items[i].name;
		trace_model_add(trace.model, &event);
	}
	bool is_closed = false;
	for (struct text line; !is_closed && input_read_line(page->input, &line);) {
		is_closed = strip(&line);
		if (is_closed || input_line_was_ended(page->input))
			ftrace_parser_add(&trace.parser, line, true);
	}
	if (!is_closed)
		sink_truncated(page->sink, "it is cut short at line %" PRIu64 ", inside the trace",
			       page->input->line);
	text_trace_end(&trace);
	page->has_trace = true;
}

/* The place of NAME in a heading such as "PID PPID VSZ RSS WCHAN PC S NAME COMM", or 0. */
static size_t name_column(struct text heading)
{
	bool has_state = false;
	size_t column = 0;
	for (struct text word; (word = text_take_word(&heading)).size; column++) {
		has_state |= text_is(word, "S");
		if (text_is(word, "NAME"))
			return column + !has_state; /* old ps prints the state under no heading */
	}
	return 0;
}

/* Kernel threads are in brackets, and have no name but their thread's. */
static struct text listed_process_name(struct text columns, size_t column)
{
	for (; column; column--)
		text_take_word(&columns);
	struct text name = text_take_word(&columns);
	return text_starts_with(name, "[") ? TEXT("") : name;
}

/* The processes come first, and then the threads, under the heading "USER PID TID CMD". */
static void read_process_dump(struct systrace_page *page)
{
	bool lists_threads = false;
	size_t column = 0;
	for (struct text line; input_read_line(page->input, &line) && !strip_block_line(&line);) {
		struct text user = text_take_word(&line), columns = line,
			    pid = text_take_word(&line), tid = text_take_word(&line);
		struct listed_thread thread = { .tid = NO_ID };
		if (text_is(user, "USER")) {
			lists_threads = text_is(tid, "TID") && text_is(text_trim(line), "CMD");
			column = name_column(columns);
		} else if (parse_signed(pid, &thread.pid) &&
			   (lists_threads ? parse_signed(tid, &thread.tid) : column)) {
			thread.name = arena_copy(
				&page->names, lists_threads ? text_trim(line)
							    : listed_process_name(columns, column));
			ARRAY_PUSH(page->threads, thread);
		}
	}
}

static void read_block(struct systrace_page *page)
{
	struct text start = input_peek(page->input, BLOCK_PEEK_SIZE);
	start.size = MIN(start.size, BLOCK_PEEK_SIZE);
	const char *end = text_find(start, BLOCK_END);
	if (end)
		start = text_between(start.at, end);
	struct text rest = start, first;
	if (take_content_line(&rest, &first) && text_is(text_trim(first), "PROCESS DUMP"))
		read_process_dump(page);
	else if (starts_ftrace_text(start))
		read_trace(page, strip_block_line);
}

static void read_systrace(struct input *input, const struct decode_options *options,
			  struct sink *sink)
{
	struct systrace_page page = { .input = input, .options = options, .sink = sink };
	for (struct text line; input_read_line(input, &line);) {
		if (text_starts_with(text_trim_start(line), BLOCK_START)) {
			read_block(&page);
		} else if (text_ends_with(line, STRING_START)) {
			input_peek(input, BLOCK_PEEK_SIZE);
			read_trace(&page, strip_string_line);
		}
	}
	free(page.threads.items);
	arena_release(&page.names);
	if (!page.has_trace)
		fail("%s is an HTML page with no ftrace text in it; give the recording or trace "
		     "that it was made from, or copy it again if it is cut short",
		     input->name);
}

const struct format systrace_format = {
	.name = "systrace HTML",
	.is_symbolized = true,
	.recognise = recognise_systrace,
	.read = read_systrace,
};
