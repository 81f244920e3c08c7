/* systrace's HTML page: a viewer, and ftrace text in a script element or a JavaScript string. */
#include "input/ftrace/text_trace.h"
#include "os/lines.h"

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
