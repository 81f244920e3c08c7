#include "report/terminal_table.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "report/fit_name.h"

enum { GAP = 2, NARROWEST_NAME = 8, COMFORTABLE_NAME = 28 };

struct layout {
	const struct table *table;
	size_t *widths; /* 0 hides a column */
	bool has_colour;
	struct buffer fitted;
};

static void make_printable(struct table *table, struct text *text)
{
	table->scratch.size = 0;
	escape_printable(&table->scratch, *text);
	if (table->scratch.size != text->size)
		*text = arena_copy(&table->arena, buffer_text(&table->scratch));
}

static size_t measure_column(struct table *table, size_t column)
{
	make_printable(table, &table->columns.items[column].title);
	size_t width = utf8_width(table->columns.items[column].title);
	for (size_t row = 0; row < table_rows(table); row++) {
		make_printable(table, table_cell(table, row, column));
		size_t cell_width = utf8_width(*table_cell(table, row, column));
		width = MAX(width, cell_width);
	}
	return width;
}

/* The width of the table with its names cut to `name_limit`. */
static size_t total_width(const struct layout *layout, size_t name_limit)
{
	size_t total = 0;
	for (size_t i = 0; i < layout->table->columns.count; i++) {
		bool is_name = layout->table->columns.items[i].kind == COLUMN_NAME;
		if (layout->widths[i])
			total += (total ? GAP : 0) +
				 (is_name ? MIN(layout->widths[i], name_limit) : layout->widths[i]);
	}
	return total;
}

/* Bars go before names get cramped; numbers are never cut. */
static void fit_columns(const struct layout *layout, size_t room)
{
	const struct table *table = layout->table;
	bool drops_bars = total_width(layout, COMFORTABLE_NAME) > room;
	for (size_t i = 0; i < table->columns.count; i++)
		if (table->columns.items[i].kind == COLUMN_BAR && drops_bars)
			layout->widths[i] = 0;
	size_t limit = room;
	while (limit > NARROWEST_NAME && total_width(layout, limit) > room)
		limit--;
	for (size_t i = 0; i < table->columns.count; i++)
		if (table->columns.items[i].kind == COLUMN_NAME)
			layout->widths[i] = MIN(layout->widths[i], limit);
}

static void add_spaces(struct buffer *out, size_t count)
{
	memset(buffer_reserve(out, count), ' ', count);
	out->size += count;
}

/* `cells` is NULL for the titles. */
static void add_row(struct buffer *out, struct layout *layout, const struct text *cells)
{
	size_t pending_spaces = 0;
	for (size_t i = 0; i < layout->table->columns.count; i++) {
		const struct column *column = &layout->table->columns.items[i];
		if (!layout->widths[i])
			continue;
		layout->fitted.size = 0;
		if (cells && !column->is_prose)
			add_fitted_name(&layout->fitted, cells[i], layout->widths[i]);
		else
			add_fitted_prose(&layout->fitted, cells ? cells[i] : column->title,
					 layout->widths[i]);
		struct text text = buffer_text(&layout->fitted);
		size_t padding = layout->widths[i] - utf8_width(text);
		if (column->kind == COLUMN_NUMBER) {
			pending_spaces += padding;
			padding = 0;
		}
		if (text.size) {
			const char *style = !cells			 ? "\033[4m"
					    : column->kind == COLUMN_BAR ? "\033[36m"
									 : NULL;
			bool is_styled = style && layout->has_colour;
			add_spaces(out, pending_spaces);
			buffer_printf(out, "%s%.*s%s", is_styled ? style : "", TEXT_ARG(text),
				      is_styled ? "\033[0m" : "");
			pending_spaces = 0;
		}
		pending_spaces += padding + GAP;
	}
	buffer_add_byte(out, '\n');
}

void write_terminal_table(struct table *table, struct output *output)
{
	struct layout layout = { .table = table, .has_colour = output_has_colour(output) };
	layout.widths = allocate(table->columns.count, sizeof(*layout.widths));
	for (size_t i = 0; i < table->columns.count; i++)
		layout.widths[i] = measure_column(table, i);
	if (output_columns(output))
		fit_columns(&layout, output_columns(output));
	add_row(&output->buffer, &layout, NULL);
	for (size_t row = 0; row < table_rows(table); row++) {
		add_row(&output->buffer, &layout, table_cell(table, row, 0));
		output_written(output);
	}
	free(layout.widths);
	buffer_release(&layout.fitted);
}

/* The longest start of the text that fits and ends at a space, by preference after , or ;. */
static struct text first_line(struct text text, size_t room)
{
	struct text head = utf8_head(text, room);
	if (!room || head.size == text.size)
		return text;
	size_t plain_break = 0;
	for (size_t size = head.size; size > 1; size--) {
		if (text.at[size] == ' ' && strchr(",;", text.at[size - 1]))
			return (struct text){ text.at, size };
		if (text.at[size] == ' ' && !plain_break)
			plain_break = size;
	}
	return plain_break ? (struct text){ text.at, plain_break } : text;
}

void write_heading(struct output *output, struct text heading)
{
	bool has_colour = output_has_colour(output);
	while (heading.size) {
		struct text line = first_line(heading, output_columns(output));
		output_printf(output, "%s%.*s%s\n", has_colour ? "\033[1m" : "", TEXT_ARG(line),
			      has_colour ? "\033[0m" : "");
		heading = text_trim_start(text_after(heading, line.size));
	}
}
