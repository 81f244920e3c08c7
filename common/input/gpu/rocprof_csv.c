/* rocprofv3's PID_pc_sampling_METHOD.csv and PID_kernel_trace.csv. */
#include "base/number.h"
#include "input/gpu/pc_samples.h"
#include "os/lines.h"

#define UNKNOWN_CODE "Unrecognized code object id, physical virtual address of PC:"

enum csv_column {
	TIME,
	DISPATCH,
	INSTRUCTION,
	COMMENT,
	ISSUED,
	TYPE,
	REASON,
	KERNEL,
	START,
	END,
	COLUMNS
};

static const char *const titles[COLUMNS] = {
	[TIME] = "Sample_Timestamp",
	[DISPATCH] = "Dispatch_Id",
	[INSTRUCTION] = "Instruction",
	[COMMENT] = "Instruction_Comment",
	[ISSUED] = "Wave_Issued_Instruction",
	[TYPE] = "Instruction_Type",
	[REASON] = "Stall_Reason",
	[KERNEL] = "Kernel_Name",
	[START] = "Start_Timestamp",
	[END] = "End_Timestamp",
};

struct csv_reader {
	struct pc_samples *all;
	struct pc_source *source;
	struct input *input;
	ARRAY(uint8_t) meanings; /* by place in a row: an enum csv_column, or COLUMNS */
	bool has[COLUMNS + 1];
	struct text cells[COLUMNS + 1];
};

/* rocprofv3 escapes nothing, so only a quote before a comma or the line's end closes a cell. */
static const char *closing_quote(struct text rest)
{
	for (const char *quote; (quote = memchr(rest.at, '"', rest.size));) {
		rest = text_between(quote + 1, text_end(rest));
		if (!rest.size || rest.at[0] == ',')
			return quote;
	}
	return NULL;
}

/* Leaves the comma that follows. False when a quote is never closed. */
static bool take_cell(struct text *line, struct text *cell)
{
	bool is_quoted = text_take_prefix(line, "\"");
	const char *end = is_quoted ? closing_quote(*line) : memchr(line->at, ',', line->size);
	if (!end && is_quoted)
		return false;
	*cell = end ? text_between(line->at, end) : *line;
	*line = text_after(*line, cell->size + is_quoted);
	return true;
}

static void read_titles(struct csv_reader *reader, struct text line)
{
	for (struct text title; take_cell(&line, &title);) {
		uint8_t column = 0;
		while (column < COLUMNS && !text_is(title, titles[column]))
			column++;
		ARRAY_PUSH(reader->meanings, column);
		reader->has[column] = true;
		if (!text_take_prefix(&line, ","))
			break;
	}
}

static bool split_row(struct csv_reader *reader, struct text line)
{
	for (size_t i = 0; i < reader->meanings.count; i++)
		if ((i && !text_take_prefix(&line, ",")) ||
		    !take_cell(&line, &reader->cells[reader->meanings.items[i]]))
			return false;
	return !line.size;
}

static uint64_t number_in(const struct csv_reader *reader, enum csv_column column)
{
	uint64_t value = 0;
	if (reader->has[column] && !parse_decimal(reader->cells[column], &value))
		input_fail(reader->input,
			   "%s is \"%.*s\", not a whole number; use the file as rocprofv3 wrote it",
			   titles[column], TEXT_BRIEF(reader->cells[column]));
	return value;
}

static void add_sample(struct csv_reader *reader)
{
	struct pc_samples *all = reader->all;
	struct pc_sample sample = { .time = number_in(reader, TIME),
				    .dispatch = number_in(reader, DISPATCH) };
	struct pc_site site = { .instruction = string_table_intern(&all->texts,
								   reader->cells[INSTRUCTION]) };
	struct text comment = reader->cells[COMMENT];
	if (!text_take_prefix(&comment, UNKNOWN_CODE) ||
	    !parse_decimal(text_trim(comment), &site.address))
		site.comment = string_table_intern(&all->texts, reader->cells[COMMENT]);
	sample.site = tuple_table_intern(&all->sites, &site, sizeof(site));
	if (reader->has[ISSUED])
		pc_sample_set_state(all, &sample, number_in(reader, ISSUED), reader->cells[TYPE],
				    reader->cells[REASON]);
	pc_source_add(reader->source, sample);
}

static void add_dispatch(struct csv_reader *reader)
{
	struct kernel_dispatch dispatch = {
		.kernel = string_table_intern(&reader->all->texts, reader->cells[KERNEL]),
		.start = number_in(reader, START),
		.end = number_in(reader, END),
	};
	uint64_t id = number_in(reader, DISPATCH);
	if (!pc_source_add_dispatch(reader->source, id, dispatch))
		input_fail(reader->input,
			   "dispatch %" PRIu64 " was of another kernel before; keep each process's "
			   "kernel trace in a file of its own",
			   id);
}

static void reject_row(const struct csv_reader *reader)
{
	const struct input *input = reader->input;
	if (input_line_was_ended(input))
		input_fail(input,
			   "this row does not have the %zu columns of the first; use the "
			   "file as rocprofv3 wrote it",
			   reader->meanings.count);
	if (!input->allow_truncated)
		input_fail(input,
			   "the file is cut short in this row; pass --allow-truncated to use "
			   "the rows before it");
	warning("%s:%" PRIu64 ": the file is cut short in this row", input->name, input->line);
}

static void read_rows(struct csv_reader *reader)
{
	struct text line;
	input_read_line(reader->input, &line);
	reader->source = pc_source_start(reader->all, reader->input);
	reader->source->is_csv = true;
	reader->source->is_kernel_trace = !reader->has[TIME];
	while (input_read_line(reader->input, &line)) {
		if (!line.size)
			continue;
		if (!split_row(reader, line))
			reject_row(reader);
		else if (reader->source->is_kernel_trace)
			add_dispatch(reader);
		else
			add_sample(reader);
	}
}

bool rocprof_csv_read(struct pc_samples *all, struct input *input)
{
	enum { LONGEST_TITLES = 4096 };
	struct csv_reader reader = { .all = all, .input = input };
	for (size_t i = 0; i < COLUMNS; i++)
		reader.cells[i] = TEXT("");
	struct text start = input_peek(input, LONGEST_TITLES);
	start.size = MIN(start.size, LONGEST_TITLES);
	struct text first = clean_line(text_take_until(&start, '\n'));
	read_titles(&reader, first);
	bool has_samples = reader.has[TIME] && reader.has[INSTRUCTION];
	bool is_own = reader.has[DISPATCH] && (reader.has[TIME] ? has_samples : reader.has[KERNEL]);
	if (is_own) {
		input_refuse_lone_cr(input, first);
		read_rows(&reader);
	}
	free(reader.meanings.items);
	return is_own;
}
