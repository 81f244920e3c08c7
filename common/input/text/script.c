/* Reads `perf script` text, and the like from simpleperf's report_sample.py. */
#include "input/format.h"
#include "input/text/line_tally.h"
#include "input/text/script_line.h"
#include "input/text/script_sample.h"
#include "os/lines.h"
#include "os/pace.h"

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
