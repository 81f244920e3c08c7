#include "output/table/table_format.h"

#include "base/escape.h"
#include "output/table/terminal_table.h"

struct delimiters {
	const char *start, *between, *end;
	void (*escape)(struct buffer *out, struct text text);
};

/* `cells` is NULL for the titles. */
static void add_line(struct buffer *out, const struct table *table, const struct text *cells,
		     const struct delimiters *delimiters)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		buffer_add(out, text_of(i ? delimiters->between : delimiters->start));
		if (cells && table->columns.items[i].kind == COLUMN_NUMBER)
			buffer_add(out, cells[i]);
		else
			delimiters->escape(out, cells ? cells[i] : table->columns.items[i].title);
	}
	buffer_add(out, text_of(delimiters->end));
}

static const struct delimiters tsv = { "", "\t", "\n", escape_printable };
static const struct delimiters csv = { "", ",", "\n", escape_csv };
static const struct delimiters markdown = { "| ", " | ", " |\n", escape_markdown };

static void write_delimited(const struct table *table, const struct delimiters *delimiters,
			    struct output *output)
{
	add_line(&output->buffer, table, NULL, delimiters);
	for (size_t i = 0; delimiters == &markdown && i < table->columns.count; i++)
		output_printf(output, "|%s%s",
			      table->columns.items[i].kind == COLUMN_NUMBER ? "--:" : "---",
			      i + 1 < table->columns.count ? "" : "|\n");
	for (size_t row = 0; row < table_rows(table); row++) {
		add_line(&output->buffer, table, table_row(table, row), delimiters);
		output_written(output);
	}
}

static void write_json(const struct table *table, struct output *output)
{
	struct buffer *out = &output->buffer;
	buffer_add_byte(out, '[');
	for (size_t row = 0; row < table_rows(table); row++) {
		buffer_add(out, row ? TEXT(",\n") : TEXT("\n"));
		for (size_t i = 0; i < table->columns.count; i++) {
			struct text cell = *table_cell(table, row, i);
			buffer_add(out, i ? TEXT(", ") : TEXT("  {"));
			escape_json(out, table->columns.items[i].title);
			buffer_add(out, TEXT(": "));
			if (table->columns.items[i].kind == COLUMN_NAME)
				escape_json(out, cell);
			else
				buffer_add(out, cell.size ? cell : TEXT("null"));
		}
		output_add(output, TEXT("}"));
	}
	output_add(output, TEXT("\n]\n"));
}

void table_write(struct table *table, enum table_format format, struct output *output)
{
	if (format == FORMAT_TABLE)
		write_terminal_table(table, output);
	else if (format == FORMAT_JSON)
		write_json(table, output);
	else if (format == FORMAT_MARKDOWN)
		write_delimited(table, &markdown, output);
	else
		write_delimited(table, format == FORMAT_CSV ? &csv : &tsv, output);
	table_release(table);
}
