#include "input/ftrace/ftrace_text.h"

#include "os/lines.h"

static bool take_number(struct text *text, uint64_t *number)
{
	struct text digits = { text->at, 0 };
	while (digits.size < text->size && text->at[digits.size] >= '0' &&
	       text->at[digits.size] <= '9')
		digits.size++;
	*text = text_after(*text, digits.size);
	return parse_decimal(digits, number);
}

/* "CPU:2 [LOST 17 EVENTS]", "CPU:2 [17 EVENTS DROPPED]", "##### CPU 2 buffer started ####" */
static bool parse_loss(struct text line, struct trace_event *loss)
{
	uint64_t cpu;
	*loss = BLANK_TRACE_EVENT;
	loss->kind = TRACE_LOST;
	if (!(text_take_prefix(&line, "CPU:") || text_take_prefix(&line, "##### CPU ")) ||
	    !take_number(&line, &cpu) || cpu > INT32_MAX)
		return false;
	loss->cpu = (int64_t)cpu;
	if (!text_take_prefix(&line, " ["))
		return text_starts_with(line, " buffer started");
	text_take_prefix(&line, "LOST ");
	if (!take_number(&line, &loss->count))
		loss->count = 0;
	return text_starts_with(text_trim_start(line), "EVENTS");
}

static void announce(struct ftrace_parser *parser, enum trace_event_kind kind, uint64_t count)
{
	struct trace_event event = BLANK_TRACE_EVENT;
	event.kind = kind;
	event.count = count;
	event.place = parser->input->line;
	event.time = parser->last_time;
	parser->receive(parser->receiver, &event);
}

static void announce_last_cpu(struct ftrace_parser *parser, uint64_t cpus)
{
	struct trace_event event = BLANK_TRACE_EVENT;
	event.kind = TRACE_CPU_INFO;
	event.time = parser->last_time;
	event.target = (int64_t)(cpus - 1);
	parser->receive(parser->receiver, &event);
}

/* "1042/1042   #P:6" */
static void read_entry_counts(struct ftrace_parser *parser, struct text line)
{
	uint64_t kept, written, cpus;
	if (!take_number(&line, &kept) || !text_take_prefix(&line, "/") ||
	    !take_number(&line, &written))
		return;
	if (kept < written)
		announce(parser, TRACE_OVERWRITTEN, written - kept);
	line = text_trim_start(line);
	if (!text_take_prefix(&line, "#P:") || !take_number(&line, &cpus))
		return;
	announce_last_cpu(parser, cpus);
	if (kept < written)
		announce(parser, TRACE_CPU_COUNT, cpus);
}

static bool is_empty_cpu_notice(struct text line)
{
	return text_starts_with(line, "CPU ") && text_ends_with(line, " is empty");
}

static bool is_cpu_count(struct text line, uint64_t *count)
{
	return text_take_prefix(&line, "cpus=") && parse_decimal(line, count);
}

static void note_damage(struct ftrace_parser *parser)
{
	if (!parser->damaged_lines++)
		parser->first_damaged_line = parser->input->line;
}

/* False for a line that means nothing to us, such as the rest of a long body. */
static bool read_notice(struct ftrace_parser *parser, struct text line)
{
	struct trace_event loss;
	uint64_t cpus;
	if (parse_loss(line, &loss)) {
		loss.place = parser->input->line;
		ARRAY_PUSH(parser->losses, loss);
	} else if (text_take_prefix(&line, "# entries-in-buffer/entries-written: ")) {
		read_entry_counts(parser, line);
	} else if (is_empty_cpu_notice(line)) {
		parser->empty_cpus++;
	} else if (parser->events &&
		   (text_starts_with(line, "# tracer: ") || is_cpu_count(line, &cpus))) {
		fail("%s: line %" PRIu64 ": another trace begins here, and nothing says what "
		     "happened between the two; pass each as a file of its own",
		     parser->input->name, parser->input->line);
	} else if (is_cpu_count(line, &cpus)) {
		announce_last_cpu(parser, cpus);
		announce(parser, TRACE_CPU_COUNT, cpus - MIN(cpus, parser->empty_cpus));
	} else if (text_find(line, ": sched_") || text_find(line, " tracing_mark_write: ")) {
		note_damage(parser);
	} else {
		return !line.size || line.at[0] == '#' || text_is(line, "TRACE:");
	}
	return true;
}

static void hand_over_losses(struct ftrace_parser *parser)
{
	for (size_t i = 0; i < parser->losses.count; i++) {
		parser->losses.items[i].time = parser->last_time;
		parser->receive(parser->receiver, &parser->losses.items[i]);
	}
	parser->losses.count = 0;
}

/* A marker that stops before its last field. */
static bool seems_cut(const struct ftrace_line *line, const struct trace_event *event)
{
	return !line->event.size || !line->body.size ||
	       (event->kind == TRACE_OTHER && text_is(line->event, "tracing_mark_write") &&
		(line->body.size == 1 || line->body.at[1] == '|'));
}

bool ftrace_parser_add(struct ftrace_parser *parser, struct text text, bool is_ended)
{
	struct ftrace_line line;
	struct trace_event event;
	if (!parse_next_ftrace_line(&parser->heads, text, &line))
		return read_notice(parser, text) || is_ended;
	bool is_whole = parse_ftrace_body(&parser->bodies, &line, &event);
	if (!is_ended && (!is_whole || seems_cut(&line, &event)))
		return false;
	if (!is_whole) {
		note_damage(parser);
		return true;
	}
	parser->events++;
	parser->is_in_ticks |= line.is_in_ticks;
	parser->last_time = line.time;
	if (parser->losses.count)
		hand_over_losses(parser);
	event.place = parser->input->line;
	parser->receive(parser->receiver, &event);
	return true;
}

void ftrace_parser_finish(struct ftrace_parser *parser)
{
	hand_over_losses(parser);
	free(parser->losses.items);
	const char *name = parser->input->name;
	if (parser->damaged_lines)
		warning("%s: %" PRIu64 " damaged line%s left out, the first being line %" PRIu64
			"; copy the trace again, and let nothing else write to its file",
			name, parser->damaged_lines, parser->damaged_lines == 1 ? " is" : "s are",
			parser->first_damaged_line);
	if (parser->is_in_ticks)
		warning("%s: its clock counts ticks, which are shown as if they were nanoseconds; "
			"for real times set trace_clock to mono or boot",
			name);
}

void read_ftrace_events(struct input *input, struct trace_clocks *clocks,
			trace_event_receiver *receive, void *receiver)
{
	struct ftrace_parser parser = {
		.input = input, .bodies.clocks = clocks, .receive = receive, .receiver = receiver
	};
	for (struct text line; input_read_line(input, &line);)
		ftrace_parser_add(&parser, line, true);
	ftrace_parser_finish(&parser);
}

/* Not a line of perf script, where a blank comes before the tid -1. */
static bool is_plain_event(struct text text)
{
	struct ftrace_line line;
	return parse_ftrace_line(text, &line) && line.event.size && line.comm.size &&
	       !text_ends_with(line.comm, " ");
}

/* JSON and HTML, which may have a trace inside. */
static bool starts_other_format(struct text line)
{
	line = text_trim_start(line);
	return text_starts_with(line, "{") || text_is(line, "[") || text_starts_with(line, "[{") ||
	       text_starts_with(line, "<!") || text_starts_with(line, "<html");
}

/* What adb and atrace print first, or a stream's first line, may be anything. */
bool starts_ftrace_text(struct text lines)
{
	enum { MAX_STRAY_LINES = 8 };
	struct trace_event loss;
	uint64_t cpus;
	for (size_t strays = 0; lines.size && strays <= MAX_STRAY_LINES;) {
		struct text line = clean_line(text_take_until(&lines, '\n'));
		if (text_starts_with(line, "# tracer: ") || text_is(line, "TRACE:") ||
		    is_cpu_count(line, &cpus) || is_plain_event(line))
			return true;
		if (!strays && starts_other_format(line))
			return false;
		strays += line.size && line.at[0] != '#' && !is_empty_cpu_notice(line) &&
			  !parse_loss(line, &loss);
	}
	return false;
}
