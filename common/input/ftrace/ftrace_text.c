#include "input/ftrace/ftrace_text.h"

#include "os/lines.h"

enum { TRACECONV_ENTRIES = 30624 }; /* Perfetto's converter states this of every trace */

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
	line = text_trim_start(line);
	struct text rest = line;
	if (text_ends_with(text_take_until(&rest, ' '), ":")) /* a trace-cmd instance */
		line = text_trim_start(rest);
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
	if (kept != TRACECONV_ENTRIES || written != TRACECONV_ENTRIES)
		parser->stated_events = kept;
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

static void note_damage(struct ftrace_parser *parser, uint64_t number)
{
	if (!parser->damaged_lines++)
		parser->first_damaged_line = number;
}

static void accept_doubted(struct ftrace_parser *parser);

/* A line may also mean nothing to us, such as the rest of a long body. */
static void read_notice(struct ftrace_parser *parser, struct text line)
{
	struct trace_event loss;
	uint64_t cpus;
	if (parse_loss(line, &loss)) {
		accept_doubted(parser);
		loss.place = parser->input->line;
		ARRAY_PUSH(parser->losses, loss);
	} else if (text_take_prefix(&line, "# entries-in-buffer/entries-written: ")) {
		read_entry_counts(parser, line);
	} else if (is_empty_cpu_notice(line)) {
		parser->empty_cpus++;
	} else if ((parser->events || parser->doubted_count) &&
		   (text_starts_with(line, "# tracer: ") || is_cpu_count(line, &cpus))) {
		fail("%s: line %" PRIu64 ": another trace begins here, and nothing says what "
		     "happened between the two; pass each as a file of its own",
		     parser->input->name, parser->input->line);
	} else if (is_cpu_count(line, &cpus)) {
		announce_last_cpu(parser, cpus);
		announce(parser, TRACE_CPU_COUNT, cpus - MIN(cpus, parser->empty_cpus));
	} else if (text_find(line, ": sched_") || text_find(line, " tracing_mark_write: ")) {
		note_damage(parser, parser->input->line);
	}
}

static void hand_over_losses(struct ftrace_parser *parser)
{
	for (size_t i = 0; i < parser->losses.count; i++) {
		parser->losses.items[i].time = parser->last_time;
		parser->receive(parser->receiver, &parser->losses.items[i]);
	}
	parser->losses.count = 0;
}

static void note_marker_form(struct ftrace_parser *parser, const struct ftrace_line *line,
			     const struct trace_event *event)
{
	if (event->kind == TRACE_BEGIN)
		parser->last_marker_pid = event->pid;
	else
		parser->has_bare_ends |= line->body.at[line->body.size - 1] == 'E';
}

static void add_event(struct ftrace_parser *parser, const struct ftrace_line *line, uint64_t number)
{
	struct trace_event event;
	if (!parse_ftrace_body(&parser->bodies, line, &event)) {
		note_damage(parser, number);
		return;
	}
	parser->events++;
	if (!line->time && event.kind == TRACE_NO_EFFECT)
		return; /* old systrace ends with a clock sync line at time 0 */
	if (event.kind == TRACE_BEGIN || event.kind == TRACE_END)
		note_marker_form(parser, line, &event);
	parser->is_in_ticks |= line->is_in_ticks;
	if (line->time != NO_TIME)
		parser->last_time = MAX(parser->last_time, line->time);
	if (parser->losses.count)
		hand_over_losses(parser);
	event.place = number;
	parser->receive(parser->receiver, &event);
}

static void add_doubted(struct ftrace_parser *parser, const struct doubted_line *doubted)
{
	struct ftrace_line line;
	parse_ftrace_line(buffer_text(&doubted->text), &line);
	add_event(parser, &line, doubted->number);
}

static void accept_doubted(struct ftrace_parser *parser)
{
	for (size_t i = 0; i < parser->doubted_count; i++)
		add_doubted(parser, &parser->doubted[i]);
	parser->doubted_count = 0;
}

static void settle_first_doubted(struct ftrace_parser *parser, bool is_damaged)
{
	struct doubted_line first = parser->doubted[0];
	if (is_damaged)
		note_damage(parser, first.number);
	else
		add_doubted(parser, &first);
	parser->doubted[0] = parser->doubted[1];
	parser->doubted[1] = first;
	parser->doubted_count--;
}

static bool is_ahead_by(uint64_t time, uint64_t of, uint64_t more_than)
{
	return time > of && time - of > more_than && time != NO_TIME;
}

static bool is_far_ahead(uint64_t time, uint64_t of)
{
	return is_ahead_by(time, of, TRACE_MAX_STEP_BACK);
}

static bool isolates_first_line(const struct ftrace_parser *parser, uint64_t time)
{
	return !parser->events &&
	       is_ahead_by(time, parser->doubted[0].time, TRACE_LONGEST_EDGE_GAP);
}

/* A time is damaged when the next two lines are far before it. Says whether this line waits. */
static bool doubt_line(struct ftrace_parser *parser, struct text text, uint64_t time)
{
	const struct doubted_line *lines = parser->doubted;
	if (parser->doubted_count == 2 && isolates_first_line(parser, lines[1].time))
		settle_first_doubted(parser, !is_far_ahead(lines[1].time, time));
	else if (parser->doubted_count == 2 && is_far_ahead(lines[0].time, time))
		settle_first_doubted(parser, true);
	bool goes_on = parser->doubted_count == 1 && isolates_first_line(parser, time);
	if (parser->doubted_count && !goes_on && !is_far_ahead(lines[0].time, time))
		accept_doubted(parser);
	if (!parser->doubted_count && parser->events && !is_far_ahead(time, parser->last_time))
		return false;
	struct doubted_line *doubted = &parser->doubted[parser->doubted_count++];
	doubted->text.size = 0;
	buffer_add(&doubted->text, text);
	doubted->time = time;
	doubted->number = parser->input->line;
	return true;
}

/* Priorities go from -1 to 139, so a shorter one can be the start of a longer. */
static bool ends_in_whole_priority(struct text body)
{
	struct text value = text_after(body, body.size - MIN(body.size, sizeof("next_prio=120")));
	uint64_t priority;
	text_take_until(&value, '=');
	return text_is(value, "-1") || (parse_decimal(value, &priority) && priority > 13);
}

static bool ends_in_whole_cpu(struct text body)
{
	enum { DIGITS = 3 };
	body.size -= MIN(body.size, DIGITS);
	return text_ends_with(body, " target_cpu=") || text_ends_with(body, " CPU:");
}

static bool is_whole_end(const struct ftrace_parser *parser, const struct ftrace_line *line)
{
	struct text pid_text = line->body;
	int64_t pid;
	if (text_ends_with(pid_text, "E"))
		return parser->has_bare_ends && !text_find(pid_text, "|");
	text_take_until(&pid_text, '|');
	return parse_signed(pid_text, &pid) &&
	       (pid == line->pid || pid == line->tid || pid == parser->last_marker_pid);
}

/* For a line with no LF. Most could have gone on, with more of a name or a number. */
static bool shows_it_is_whole(struct ftrace_parser *parser, const struct ftrace_line *line)
{
	struct ftrace_bodies bodies = { 0 };
	struct trace_event event;
	accept_doubted(parser);
	if (!parse_ftrace_body(&bodies, line, &event))
		return false;
	if (event.kind == TRACE_SWITCH)
		return text_ends_with(line->body, "]") || ends_in_whole_priority(line->body);
	if (event.kind == TRACE_END)
		return is_whole_end(parser, line);
	return (event.kind == TRACE_WAKING || event.kind == TRACE_WAKEUP ||
		event.kind == TRACE_WAKEUP_NEW) &&
	       ends_in_whole_cpu(line->body);
}

bool ftrace_parser_add(struct ftrace_parser *parser, struct text text, bool is_ended)
{
	struct ftrace_line line;
	if (!parse_next_ftrace_line(&parser->heads, text, &line)) {
		bool is_whole = is_ended || text_ends_with(text, "EVENTS]") ||
				text_ends_with(text, "DROPPED]") || text_is(text, "# tracer: nop");
		if (is_whole)
			read_notice(parser, text);
		return is_whole;
	}
	if (!is_ended && !shows_it_is_whole(parser, &line))
		return false;
	bool is_in_step = !parser->doubted_count && parser->events &&
			  !is_far_ahead(line.time, parser->last_time);
	if (is_in_step || !doubt_line(parser, text, line.time))
		add_event(parser, &line, parser->input->line);
	return true;
}

void ftrace_parser_finish(struct ftrace_parser *parser)
{
	if (parser->doubted_count == 2 && parser->events &&
	    !is_far_ahead(parser->last_time, parser->doubted[1].time))
		settle_first_doubted(parser, true);
	if (parser->doubted_count == 1 && parser->events > 1 &&
	    is_ahead_by(parser->doubted[0].time, parser->last_time, TRACE_LONGEST_EDGE_GAP))
		settle_first_doubted(parser, true);
	accept_doubted(parser);
	hand_over_losses(parser);
	for (size_t i = 0; i < COUNT_OF(parser->doubted); i++)
		buffer_release(&parser->doubted[i].text);
	free(parser->losses.items);
	const char *name = parser->input->name;
	if (parser->damaged_lines)
		warning("%s: %" PRIu64 " damaged line%s left out, the first being line %" PRIu64
			"; copy the trace again, and let nothing else write to its file",
			name, parser->damaged_lines, parser->damaged_lines == 1 ? " is" : "s are",
			parser->first_damaged_line);
	if (parser->events + parser->damaged_lines < parser->stated_events)
		warning("%s: its header states %" PRIu64 " events, but it holds %" PRIu64
			"; unless you took lines out, copy the trace again",
			name, parser->stated_events, parser->events);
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
