#include "base/escape.h"
#include "output/listing/print.h"

void print_tsv_heading(struct output *output)
{
	output_add(output, TEXT("symbol\taddress\tsamples\tweight\tpercent\ttext\t"
				"event\tfile\tencoding\tsource\n"));
}

static void add_cell(struct buffer *out, struct text text, char ending)
{
	escape_printable(out, text.size ? text : TEXT("-"));
	buffer_add_byte(out, ending);
}

/* Without the padding that aligns operands. */
static void add_instruction_cell(struct buffer *out, struct text text)
{
	escape_printable(out, text_take_word(&text));
	text = text_trim_start(text);
	if (text.size)
		buffer_add_byte(out, ' ');
	escape_printable(out, text);
	buffer_add_byte(out, '\t');
}

static void add_row(struct buffer *out, const struct function_listing *listing,
		    const struct listing_row *row)
{
	const struct hot_function *function = listing->group->function;
	add_cell(out, function->name, '\t');
	char digits[NUMBER_MAX_SIZE];
	if (row->address)
		add_cell(out, text_between(digits, put_hex(digits, row->address)), '\t');
	else
		add_cell(out, listing->of_source ? row->source : TEXT(""), '\t');
	if (row->tally.samples || row->tally.weight)
		buffer_printf(out, "%" PRIu64 "\t%" PRIu64 "\t%.2f\t", row->tally.samples,
			      row->tally.weight, percent_of(row->tally, listing->group->total));
	else /* most rows */
		buffer_add(out, TEXT("0\t0\t0.00\t"));
	if (row->kind == ROW_NO_CODE)
		buffer_add(out, TEXT("no code: "));
	if (row->kind == ROW_CODE && !listing->of_source) {
		add_instruction_cell(out, row->text);
	} else {
		escape_printable(out, row->text);
		buffer_add_byte(out, '\t');
	}
	add_cell(out, listing->event->name, '\t');
	add_cell(out, function->file, '\t');
	add_cell(out, row->encoding, '\t');
	add_cell(out, row->source, '\n');
}

void print_tsv_listing(struct output *output, const struct function_listing *listing)
{
	for (size_t i = 0; i < listing->rows->rows.count; i++) {
		const struct listing_row *row = &listing->rows->rows.items[i];
		if (row->kind == ROW_CODE || row->kind == ROW_NO_CODE)
			add_row(&output->buffer, listing, row);
		output_written(output);
	}
}
