/* Reads `perf script` text, and the like from simpleperf's report_sample.py. */
#include "input/format.h"
#include "input/pace.h"
#include "input/text/line_tally.h"
#include "input/text/script_header.h"
#include "input/text/script_sample.h"
#include "os/lines.h"

/* Decides what each line of `perf script` text is, given the lines before it. */

enum line_kind {
	LINE_IGNORED,
	LINE_BLANK,
	LINE_HEADER,
	LINE_FRAME,
	LINE_SOURCE,
	LINE_MESSAGE, /* a complaint of perf's symbolizers */
	LINE_UNKNOWN,
};

struct script_line {
	enum line_kind kind;
	struct script_header header;
	struct script_frame frame; /* of LINE_SOURCE, only is_inlined */
	struct text source;
};

/* What the lines so far have shown of the fields that were printed. Start with it zeroed. */
struct script_layout {
	enum header_evidence evidence; /* the strongest */
	enum period_habit periods;
	bool has_stacks, has_tabs, has_sources;
	bool follows_frame, is_in_tracing_data;
};

enum { LINES_TO_SURVEY = 200, ADDRESS_DIGITS = 16 };

/* Where a message of libbfd starts; under 2>&1 that may be inside another line. Or NULL. */
static const char *find_bfd_message(struct text text)
{
	return text_find(text, "BFD: ");
}

static bool is_message(struct text text)
{
	return text_starts_with(text, "BFD: ") || text_starts_with(text, "addr2line: ") ||
	       text_starts_with(text, "addr2line /");
}

static bool has_digit(struct text text)
{
	for (size_t i = 0; i < text.size; i++)
		if (text.at[i] >= '0' && text.at[i] <= '9')
			return true;
	return false;
}

/* -F +brstackinsn prints "\tmain+12:" and "\t00007f0000001000\tnop". */
static bool is_disassembly(struct text text)
{
	if (!text_take_prefix(&text, "\t") || !text.size || is_blank(text.at[0]))
		return false;
	return (text.size > ADDRESS_DIGITS && text.at[ADDRESS_DIGITS] == '\t') ||
	       (text_ends_with(text, ":") && !text_find(text, " "));
}

/* Comments, and the extra lines of some fields and of --show-namespace-events. */
static bool is_ignored(const struct script_layout *layout, struct text text)
{
	if (text.at[0] == '\t')
		return text_starts_with(text, "\t\t[") || is_disassembly(text);
	if (text.at[0] == '|') /* -F +srccode */
		return text.size > 1 && has_digit((struct text){ text.at + 1, 1 });
	/* Without tabs, "               0" would be a frame. */
	if (text.at[0] == ' ' && (layout->has_tabs || !has_digit(text) || text.at[1] != ' ') &&
	    !without_appendix(text).size)
		return true;
	return text_starts_with(text, "# ") || text_find(text, "\tmetric: ");
}

/* Whether the line is surely a frame, although its indentation may have been changed. */
static bool looks_like_frame(struct text line)
{
	uint64_t number;
	struct text rest = line;
	if (!parse_hex(text_take_word(&rest), &number))
		return false;
	if (line.at[0] == '\t')
		return true;
	/* "dd 4711 ..." is a sample of dd. */
	struct text second = text_take_word(&rest);
	if (parse_decimal(text_take_until(&second, '/'), &number) ||
	    !(text_ends_with(line, ")") || text_find(line, "+0x")))
		return false;
	struct script_header header;
	enum header_evidence evidence = parse_script_header(line, PERIODS_UNKNOWN, &header);
	return evidence != HEADER_BY_TIME && !(evidence == HEADER_BY_EVENT && header.has_leaf);
}

/* A thread may be named as a comment or a message starts. */
static bool is_log(struct text text, enum header_evidence evidence,
		   const struct script_layout *layout, const struct script_header *header)
{
	if (evidence == HEADER_BY_TIME || !is_log_line(text))
		return false;
	bool has_number = header->tid != NO_ID || header->has_period;
	if (text.at[0] != '#')
		return header->tid == NO_ID || !(header->has_period || header->has_leaf ||
						 (header->event.size && !header->has_text));
	return evidence < layout->evidence || !(has_number || evidence == HEADER_BY_EVENT);
}

static void note_header(struct script_layout *layout, enum header_evidence evidence,
			const struct script_header *header)
{
	layout->evidence = MAX(layout->evidence, evidence);
	/* A tracepoint has no period even among events that have one. */
	if (header->is_guessed || header->has_text)
		return;
	if (header->has_period)
		layout->periods = PERIODS_PRINTED;
	else if (!layout->periods)
		layout->periods = PERIODS_ABSENT;
}

static enum line_kind kind_of(struct script_layout *layout, struct text text,
			      struct script_line *line)
{
	if (!text.size)
		return LINE_BLANK;
	/* From report_sample.py --show_tracing_data, where a field such as "fd" reads as hex. */
	layout->is_in_tracing_data |= text_is(text_trim(text), "tracing data:");
	if ((layout->is_in_tracing_data && is_blank(text.at[0])) || is_ignored(layout, text))
		return LINE_IGNORED;
	if (looks_like_frame(text) &&
	    (text.at[0] == '\t' || layout->evidence > HEADER_BY_NUMBERS || layout->has_stacks))
		return parse_script_frame(text, &line->frame) ? LINE_FRAME : LINE_UNKNOWN;
	if (text_starts_with(text, "\t\t "))
		return LINE_IGNORED;
	if (is_message(text))
		return LINE_MESSAGE;
	enum header_evidence evidence = parse_script_header(text, layout->periods, &line->header);
	if (is_log(text, evidence, layout, &line->header))
		return LINE_IGNORED;
	if (evidence != HEADER_BY_TIME && layout->follows_frame &&
	    parse_script_source(text, &line->source, &line->frame.is_inlined))
		return LINE_SOURCE;
	/* Among samples with times, only a thread id makes a sample of a line without one. */
	bool is_plausible = evidence >= layout->evidence ||
			    (evidence == HEADER_BY_EVENT && line->header.tid != NO_ID);
	if (evidence && is_plausible) {
		if (!line->header.record.size)
			note_header(layout, evidence, &line->header);
		return LINE_HEADER;
	}
	bool is_indented = is_blank(text.at[0]) && layout->evidence;
	return is_indented && parse_script_frame(text, &line->frame) ? LINE_FRAME : LINE_UNKNOWN;
}

static void classify_script_line(struct script_layout *layout, struct text text,
				 struct script_line *line)
{
	enum line_kind kind = line->kind = kind_of(layout, text, line);
	layout->has_stacks |= kind == LINE_FRAME;
	layout->has_tabs |= kind == LINE_FRAME && text.at[0] == '\t';
	layout->has_sources |= kind == LINE_SOURCE;
	layout->is_in_tracing_data &= kind != LINE_HEADER;
	if (kind == LINE_FRAME || kind == LINE_HEADER || kind == LINE_SOURCE)
		layout->follows_frame =
			kind == LINE_FRAME || (kind == LINE_HEADER && line->header.has_leaf);
}

/* Only a tracepoint, "system:name", is followed by text. */
static bool is_event_name(const struct script_header *header)
{
	return header->has_text ? text_find(header->event, ":") && !text_find(header->event, "[")
				: text_identifier_size(header->event) > 0;
}

/* Whether prose, a log, a trace or folded stacks would be unlikely to have this line by chance. */
static bool is_telling(struct text text, const struct script_line *line)
{
	const struct script_header *header = &line->header;
	if (line->kind != LINE_HEADER)
		return line->kind == LINE_FRAME && has_digit(text_take_word(&text));
	if (header->time == NO_TIME && !text_ends_with(text, ")") && text_find(text, ";") &&
	    !header->has_leaf)
		return false;
	if (header->has_leaf || header->record.size)
		return true;
	/* In a log, "worker 12 error: no disk" and "2: 4096 [5: 10240]" have this shape too. */
	if (header->time == NO_TIME && header->event.size && !is_event_name(header))
		return false;
	bool has_number = header->tid != NO_ID || header->has_period;
	/* ftrace joins a thread's id to its name, and gives no tracepoint its "system:". */
	if (!has_number && (text_find(header->thread_name, " [0") ||
			    (header->has_text && !text_find(header->event, ":"))))
		return false;
	return (header->time != NO_TIME) + (header->event.size > 0) + has_number >= 2;
}

struct survey {
	struct script_layout layout;
	size_t lines, telling, unknown;
};

static struct survey survey_lines(struct text start)
{
	struct survey survey = { 0 };
	while (start.size && survey.lines < LINES_TO_SURVEY) {
		struct text text = clean_line(text_take_until(&start, '\n'));
		struct script_line line;
		classify_script_line(&survey.layout, text, &line);
		survey.lines += line.kind == LINE_HEADER || line.kind == LINE_FRAME ||
				line.kind == LINE_UNKNOWN;
		survey.telling += is_telling(text, &line);
		survey.unknown += line.kind == LINE_UNKNOWN;
	}
	return survey;
}

/* Whether these whole lines are `perf script` text. */
static bool recognise_script(struct text start)
{
	struct survey survey = survey_lines(start);
	return survey.telling && survey.telling >= survey.unknown &&
	       3 * survey.telling >= survey.lines;
}

/* What all of these lines show together, since a doubtful line may come before a clear one. */
static enum period_habit survey_periods(struct text start)
{
	const char *last = start.size ? memrchr(start.at, '\n', start.size) : NULL;
	return survey_lines(last ? text_between(start.at, last) : start).layout.periods;
}

struct script_reader {
	struct script_samples samples;
	struct script_layout layout;
	struct pace pace;
	bool has_files, has_blanks_in_stacks;
	bool awaits_stack; /* the open sample has only its header */
	bool follows_blank;
	uint64_t headers;
	uint64_t doubtful_line; /* an unknown one that stands where a header would, or 0 */
	struct line_tally skipped, guessed;
	struct buffer guess, joined;
};

static void read_frame(struct script_reader *reader, const struct script_frame *frame)
{
	struct script_samples *samples = &reader->samples;
	/* Whether the line was a message or the start of another sample, nothing tells. */
	if (reader->doubtful_line)
		fail("%s:%" PRIu64 ": cannot read this line, which stands before a stack; "
		     "if it is a message, remove it",
		     samples->input->name, reader->doubtful_line);
	if (!samples->is_open && reader->headers)
		input_fail(samples->input, "this frame belongs to no sample");
	if (!samples->is_open) {
		struct script_header none;
		parse_script_header(TEXT(""), PERIODS_UNKNOWN, &none);
		script_samples_start(samples, &none);
	}
	/* With a stack, an address in the header is that of the data. */
	if (reader->awaits_stack)
		samples->frames.count = 0;
	reader->awaits_stack = false;
	reader->has_blanks_in_stacks |= reader->follows_blank && reader->headers;
	reader->has_files |= frame->file.size > 0;
	script_samples_add_frame(samples, frame);
}

static void note_guess(struct script_reader *reader, const struct script_header *header)
{
	if (!reader->guessed.count)
		buffer_printf(&reader->guess, "the thread \"%.*s\" with the id %" PRId64 "%s",
			      TEXT_BRIEF(header->thread_name), header->tid,
			      header->has_period ? ", and a period" : "");
	tally_line(&reader->guessed, reader->samples.input);
}

static void read_header(struct script_reader *reader, const struct script_header *header)
{
	struct script_samples *samples = &reader->samples;
	if (!reader->headers++ && samples->frames.count + samples->events.strings.count)
		input_fail(samples->input, "the frames before this line belong to no sample; the "
					   "start of the text is missing");
	if (header->is_guessed && (header->time != NO_TIME || !reader->layout.periods))
		note_guess(reader, header);
	script_samples_start(samples, header);
	reader->doubtful_line = 0;
	reader->awaits_stack = true;
	reader->has_files |= header->has_leaf && header->leaf.file.size;
}

static void read_line(struct script_reader *reader, const struct script_line *line)
{
	struct script_samples *samples = &reader->samples;
	switch (line->kind) {
	case LINE_HEADER:
		read_header(reader, &line->header);
		break;
	case LINE_FRAME:
		read_frame(reader, &line->frame);
		break;
	case LINE_SOURCE:
		script_samples_add_source(samples, line->source, line->frame.is_inlined);
		break;
	case LINE_BLANK:
		/* Only under -F ip,sym does nothing else part two stacks. */
		if (!reader->headers)
			script_samples_end(samples);
		reader->follows_blank = true;
		return;
	case LINE_UNKNOWN:
		if (reader->follows_blank || !samples->is_open)
			reader->doubtful_line = samples->input->line;
		tally_line(&reader->skipped, samples->input);
		return;
	case LINE_MESSAGE:
		tally_line(&reader->skipped, samples->input);
		return;
	case LINE_IGNORED:
		return;
	}
	reader->follows_blank = false;
}

/* The text has no closing line, so only a last line that lacks what others had shows a cut. */
static bool is_cut(const struct script_reader *reader, const struct script_line *line)
{
	if (line->kind == LINE_FRAME)
		return reader->has_files && !line->frame.file.size && !line->frame.is_inlined;
	if (line->kind != LINE_HEADER || line->header.record.size)
		return line->kind == LINE_UNKNOWN;
	if (line->header.has_leaf)
		return reader->has_files && !line->header.leaf.file.size;
	return reader->layout.has_stacks;
}

/* Whether no more lines of the open sample are to be expected. */
static bool seems_whole(const struct script_reader *reader)
{
	if (reader->layout.has_stacks)
		return reader->follows_blank && !reader->has_blanks_in_stacks;
	return !reader->layout.has_sources && (reader->layout.follows_frame || reader->headers > 1);
}

/* When the next line has not yet come, writes what has. */
static void keep_up(struct script_reader *reader)
{
	struct script_samples *samples = &reader->samples;
	if (input_has_line(samples->input, 0) || !input_is_live(samples->input, &reader->pace))
		return;
	script_samples_go_live(samples);
	if (samples->is_live && samples->is_open && seems_whole(reader) &&
	    input_pauses(samples->input))
		script_samples_end(samples);
}

/* The next line, put together again if messages landed inside it. */
static bool next_line(struct script_reader *reader, struct text *text)
{
	struct input *input = reader->samples.input;
	struct buffer *joined = &reader->joined;
	keep_up(reader);
	for (joined->size = 0; input_read_line(input, text);) {
		const char *message = find_bfd_message(*text);
		if (!joined->size && (!message || message == text->at))
			return true;
		buffer_add(joined, message ? text_between(text->at, message) : *text);
		if (!message)
			break;
		tally_line(&reader->skipped, input);
	}
	*text = text_trim_end(buffer_text(joined));
	return joined->size;
}

static void report_doubts(struct script_reader *reader)
{
	const char *name = reader->samples.input->name;
	if (reader->skipped.count)
		warning("%s:%" PRIu64 ": skipped this line, which is neither a sample nor a frame "
			"(%" PRIu64 " such in all)",
			name, reader->skipped.first, reader->skipped.count);
	if (reader->guessed.count)
		warning("%s:%" PRIu64
			": this line is ambiguous, since a thread's name may end in a "
			"number; it is read as %s (%" PRIu64 " such in all); print it with perf "
			"script -F +pid,+time",
			name, reader->guessed.first, buffer_string(&reader->guess),
			reader->guessed.count);
}

static void read_script(struct input *input, const struct decode_options *options,
			struct sink *sink)
{
	(void)options;
	struct script_reader reader = { .samples = { .input = input, .sink = sink },
					.layout.periods = survey_periods(input_buffered(input)) };
	for (struct text text; next_line(&reader, &text);) {
		struct script_line line;
		classify_script_line(&reader.layout, text, &line);
		if (input_line_was_ended(input) || !is_cut(&reader, &line)) {
			read_line(&reader, &line);
			continue;
		}
		sink_truncated(sink, "it is cut short in line %" PRIu64, input->line);
		if (line.kind == LINE_FRAME)
			reader.samples.is_open = false;
	}
	report_doubts(&reader);
	buffer_release(&reader.guess);
	buffer_release(&reader.joined);
	script_samples_finish(&reader.samples);
}

const struct format perf_script_format = {
	.name = "perf script text",
	.is_symbolized = true,
	.recognise = recognise_script,
	.read = read_script,
};
