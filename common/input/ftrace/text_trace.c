/* The format of atrace, tracefs and trace-cmd report. */
#include "input/ftrace/text_trace.h"

#include "os/lines.h"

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

void text_trace_begin(struct text_trace *trace, struct input *input,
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

void text_trace_add(struct text_trace *trace, struct text line)
{
	const struct input *input = trace->parser.input;
	if (!ftrace_parser_add(&trace->parser, line, input_line_was_ended(input)))
		sink_truncated(trace->sink,
			       "it is cut short in line %" PRIu64
			       ", or that line lacks only its newline",
			       input->line);
}

void text_trace_end(struct text_trace *trace)
{
	ftrace_parser_finish(&trace->parser);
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
