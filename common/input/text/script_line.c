#include "input/text/script_line.h"

#include "os/lines.h"

enum { LINES_TO_SURVEY = 200, ADDRESS_DIGITS = 16 };

const char *find_bfd_message(struct text text)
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

void classify_script_line(struct script_layout *layout, struct text text, struct script_line *line)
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

bool recognise_script(struct text start)
{
	struct survey survey = survey_lines(start);
	return survey.telling && survey.telling >= survey.unknown &&
	       3 * survey.telling >= survey.lines;
}

enum period_habit survey_periods(struct text start)
{
	const char *last = start.size ? memrchr(start.at, '\n', start.size) : NULL;
	return survey_lines(last ? text_between(start.at, last) : start).layout.periods;
}
