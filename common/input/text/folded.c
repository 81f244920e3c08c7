/* Folded stacks, as FlameGraph's collapse scripts and difffolded.pl write them. */
#include <math.h>

#include "base/limits.h"
#include "base/number.h"
#include "input/format.h"
#include "input/pace.h"
#include "input/symbol_names.h"
#include "input/text/line_tally.h"
#include "os/lines.h"
#include "stream/fields.h"

struct folded_count {
	struct text written;
	bool is_whole;	/* and fits in 64 bits */
	uint64_t whole; /* if so */
	double value;
};

static inline bool has_several_frames(struct text line)
{
	return memchr(line.at, ';', line.size) != NULL;
}

enum { MOST_DECIMALS = 9 };

static bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

/* "12", "12.00", "1.5", and awk's "1.5e+06". */
static bool parse_count(struct text word, struct folded_count *count)
{
	*count = (struct folded_count){ .written = word };
	struct text zeros = word, digits = text_take_until(&zeros, '.');
	while (text_take_prefix(&zeros, "0"))
		continue;
	count->is_whole = !zeros.size && parse_decimal(digits, &count->whole);
	count->value = (double)count->whole;
	if (count->is_whole)
		return true;
	return word.size && (is_digit(word.at[0]) || word.at[0] == '.') &&
	       !text_starts_with(word, "0x") && !text_starts_with(word, "0X") &&
	       parse_double(word, &count->value);
}

/* Removes the last word, if it is a number that is not negative. The rest is trimmed. */
static bool take_folded_count(struct text *line, struct folded_count *count)
{
	size_t start = line->size;
	while (start && !is_blank(line->at[start - 1]))
		start--;
	if (!start || !parse_count(text_after(*line, start), count))
		return false;
	*line = text_trim_end((struct text){ line->at, start });
	return true;
}

/* How many decimals the count needs: 0, 3, 6 or 9, which is the most that are kept. */
static unsigned folded_decimals(const struct folded_count *count)
{
	unsigned decimals = 0;
	for (double value = count->value; !count->is_whole && decimals < MOST_DECIMALS;
	     value *= 1000) {
		if (fabs(value - round(value)) <= value * 1e-14) /* a sum's rounding error */
			break;
		decimals += 3;
	}
	return decimals;
}

/* Blank, a comment, or a known message. A stack may start as those do. */
static bool is_folded_noise(struct text line)
{
	if (!line.size || text_starts_with(line, "# "))
		return true;
	return is_log_line(line) &&
	       !(has_several_frames(line) && take_folded_count(&line, &(struct folded_count){ 0 }));
}

enum { MOST_COLUMNS = 2, EVENT_NAME_SIZE = 16 + NUMBER_MAX_SIZE, LINES_PER_STRAY = 3 };

/* Any text may end a line with a number, so ask it of nearly every line, or of most real stacks. */
/* What precedes the last number of "time: 12", "x = 12" or "cpu 1 2 3" is no function's name. */
static bool is_figure(struct text name)
{
	if (text_ends_with(name, ":") || text_ends_with(name, " ="))
		return true;
	size_t numbers = 0;
	while (take_folded_count(&name, &(struct folded_count){ 0 }))
		numbers++;
	return numbers > 1;
}

static bool recognise_folded(struct text start)
{
	size_t stacks = 0, single_frames = 0, single_words = 0, others = 0;
	while (start.size) {
		struct text line = clean_line(text_take_until(&start, '\n')), stack = line;
		if (is_folded_noise(line))
			continue;
		bool is_folded = take_folded_count(&stack, &(struct folded_count){ 0 }) &&
				 !memchr(line.at, 0, line.size);
		bool is_in_columns = is_blank(line.at[0]) && stack.size; /* as perf script prints */
		if (is_folded && has_several_frames(line))
			stacks++;
		else if (!is_folded || is_in_columns || is_figure(stack))
			others++;
		else
			single_frames++;
		text_take_word(&stack);
		single_words += is_folded && !stack.size && !text_find(line, "\t") &&
				!has_several_frames(line);
	}
	if (!others)
		return stacks + single_frames > 0;
	return stacks >= others || stacks + single_words >= LINES_PER_STRAY * others;
}

/* What the lines show, before the first is written. */
struct folded_survey {
	/* These two are by whether a line has several frames, as no message has. */
	uint64_t lines[2], with_two_counts[2];
	unsigned decimals[MOST_COLUMNS]; /* from the right */
	double total[MOST_COLUMNS];
};

static void survey_line(struct folded_survey *survey, struct text line)
{
	struct folded_count count;
	bool is_sure = has_several_frames(line);
	for (size_t i = 0; i < MOST_COLUMNS && take_folded_count(&line, &count); i++) {
		(i ? survey->with_two_counts : survey->lines)[is_sure]++;
		survey->decimals[i] = MAX(survey->decimals[i], folded_decimals(&count));
		survey->total[i] += count.value;
	}
}

static bool is_differential(const struct folded_survey *survey)
{
	bool is_sure = survey->lines[true];
	return survey->lines[is_sure] && survey->with_two_counts[is_sure] == survey->lines[is_sure];
}

/* Consumes nothing. Whole counts that come slowly are not held up for what may follow. */
static struct folded_survey survey_start(struct input *input)
{
	struct folded_survey survey = { 0 };
	struct pace pace = { 0 };
	for (size_t offset = 0; offset < LIMIT_FOLDED_SURVEY_BYTES;) {
		if (!survey.decimals[0] && !is_differential(&survey) &&
		    !input_has_line(input, offset) && input_is_live(input, &pace))
			break;
		struct text raw = input_peek_line(input, offset), line = clean_line(raw);
		if (!raw.size)
			break;
		if (!is_folded_noise(line))
			survey_line(&survey, line);
		offset += raw.size;
		input->line++; /* for the message about a line that is too long */
	}
	input->line = 0;
	return survey;
}

struct folded_reader {
	struct input *input;
	struct sink *sink;
	size_t columns;
	uint64_t scale; /* weights are whole, so counts with decimals are multiplied by this */
	char event_names[MOST_COLUMNS][EVENT_NAME_SIZE];
	struct text events[MOST_COLUMNS];
	struct symbol_names names;
	frame_list stack;
	struct line_tally strays, rounded;
};

/* A count says nothing of its unit, so no event may pass for a clock, or hide its scale. */
static void choose_events(struct folded_reader *reader, const struct folded_survey *survey)
{
	unsigned decimals = 0;
	double total = 0;
	reader->columns = is_differential(survey) ? 2 : 1;
	for (size_t i = 0; i < reader->columns; i++) {
		decimals = MAX(decimals, survey->decimals[i]);
		total += survey->total[i];
	}
	for (reader->scale = 1; decimals && total * (double)reader->scale < 1e15; decimals -= 3)
		reader->scale *= 1000;
	for (size_t i = 0; i < reader->columns; i++) {
		char *name = reader->event_names[i];
		char *end = put_text(name, text_of(reader->columns == 1 ? "samples"
						   : i			? "after"
									: "before"));
		if (reader->scale > 1)
			end = put_decimal(put_text(end, TEXT("_x")), reader->scale);
		reader->events[i] = text_between(name, end);
	}
	if (reader->columns > 1)
		warning("%s: every stack has two counts, so it is read as a differential file, "
			"with the events %.*s and %.*s",
			reader->input->name, TEXT_ARG(reader->events[0]),
			TEXT_ARG(reader->events[1]));
}

static frame_id intern_folded_frame(struct folded_reader *reader, struct text name)
{
	struct dictionary *dictionary = sink_dictionary(reader->sink);
	struct frame frame = { 0 };
	bool is_kernel = text_ends_with(name, "_[k]");
	if (is_kernel || text_ends_with(name, "_[i]")) {
		name.size -= strlen("_[k]");
		name_id value = intern_name(dictionary, text_of(is_kernel ? "kernel" : "true"));
		frame.fields =
			fields_append(dictionary, 0, is_kernel ? KEY_MODE : KEY_INLINED, value);
	}
	frame.symbol = intern_readable_symbol(&reader->names, dictionary, text_trim(name));
	return intern_frame(dictionary, frame);
}

static void read_stack(struct folded_reader *reader, struct text names)
{
	frame_list *stack = &reader->stack;
	stack->count = 0;
	while (names.size) {
		const char *separator = memrchr(names.at, ';', names.size);
		struct text name =
			text_between(separator ? separator + 1 : names.at, text_end(names));
		names.size -= name.size + (separator != NULL);
		if (!name.size)
			continue;
		if (stack->count == LIMIT_STACK_DEPTH)
			input_fail(reader->input, "the stack is deeper than the limit of %d frames",
				   LIMIT_STACK_DEPTH);
		ARRAY_PUSH(*stack, intern_folded_frame(reader, name));
	}
	if (!stack->count)
		ARRAY_PUSH(*stack, intern_empty_frame(sink_dictionary(reader->sink)));
}

static uint64_t weight_of(struct folded_reader *reader, const struct folded_count *count)
{
	uint64_t weight;
	if (count->is_whole && !__builtin_mul_overflow(count->whole, reader->scale, &weight))
		return weight;
	double scaled = count->value * (double)reader->scale;
	if (scaled >= 0x1p64)
		input_fail(reader->input, "the count %.*s does not fit in 64 bits",
			   TEXT_BRIEF(count->written));
	if (folded_decimals(&(struct folded_count){ .value = scaled }))
		tally_line(&reader->rounded, reader->input);
	return (uint64_t)round(scaled);
}

static void write_sample(struct folded_reader *reader, struct text event, uint64_t weight)
{
	struct dictionary *dictionary = sink_dictionary(reader->sink);
	struct context context = EMPTY_CONTEXT;
	context.event = intern_name(dictionary, event);
	sink_sample(reader->sink, &(struct sample){ .time = NO_TIME,
						    .weight = weight,
						    .count = reader->scale > 1 ? 1 : weight,
						    .context = intern_context(dictionary, context),
						    .depth = (uint32_t)reader->stack.count,
						    .frames = reader->stack.items });
}

/* A stack whose count is "1,234" or "-5" is no stray message, and its weight is anyone's guess. */
static bool has_bad_count(struct text line)
{
	size_t start = line.size;
	while (start && line.at[start - 1] && strchr("0123456789,.'+-%", line.at[start - 1]))
		start--;
	return has_several_frames(line) && start && start < line.size &&
	       is_blank(line.at[start - 1]);
}

static void reject_line(struct folded_reader *reader, struct text line)
{
	struct input *input = reader->input;
	if (!input_line_was_ended(input))
		sink_truncated(reader->sink,
			       "it is cut short in line %" PRIu64 ", which has no count",
			       input->line);
	else if (has_bad_count(line))
		input_fail(input, "expected a folded stack and then %s, not \"%.*s\"",
			   reader->columns > 1 ? "its two counts" : "its count", TEXT_BRIEF(line));
	else
		tally_line(&reader->strays, input);
}

static void read_line(struct folded_reader *reader, struct text line)
{
	struct folded_count counts[MOST_COLUMNS];
	struct text names = line;
	size_t columns = reader->columns;
	for (size_t i = columns; i-- > 0;) {
		if (!take_folded_count(&names, &counts[i])) {
			reject_line(reader, line);
			return;
		}
	}
	read_stack(reader, text_trim(names));
	for (size_t i = 0; i < columns; i++)
		if (columns == 1 || counts[i].value > 0)
			write_sample(reader, reader->events[i], weight_of(reader, &counts[i]));
}

static void report_doubts(const struct folded_reader *reader)
{
	const char *name = reader->input->name;
	if (reader->strays.count)
		warning("%s:%" PRIu64 ": skipped this line, which is not a stack with a count "
			"(%" PRIu64 " such in all)",
			name, reader->strays.first, reader->strays.count);
	if (reader->rounded.count)
		warning("%s:%" PRIu64 ": rounded this count, which is finer than the unit that the "
			"first lines set (%" PRIu64
			" such in all); write the counts in a smaller unit",
			name, reader->rounded.first, reader->rounded.count);
}

static void read_folded(struct input *input, const struct decode_options *options,
			struct sink *sink)
{
	(void)options;
	struct folded_reader reader = { .input = input, .sink = sink };
	struct folded_survey survey = survey_start(input);
	choose_events(&reader, &survey);
	sink_begin(sink, &(struct recording_meta){ .order = ORDER_BY_TIME,
						   .events = reader.events,
						   .event_count = reader.columns });
	for (struct text line; input_read_line(input, &line); sink_checkpoint(sink))
		if (!is_folded_noise(line))
			read_line(&reader, line);
	report_doubts(&reader);
	free(reader.stack.items);
	symbol_names_release(&reader.names);
	sink_end(sink);
}

const struct format folded_format = {
	.name = "folded stacks",
	.is_symbolized = true,
	.recognise = recognise_folded,
	.read = read_folded,
};
