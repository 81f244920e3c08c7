#include "output/table/terminal_table.h"

#include "base/escape.h"
#include "base/string_table.h"
#include "base/utf8.h"
#include "stream/short_name.h"

enum { GAP = 2, NARROWEST_NAME = 8, COMFORTABLE_NAME = 28 };

/* How a column is printed, and the cell in it that was laid out last. */
struct placing {
	size_t width; /* 0 hides the column */
	struct text cell;
	struct buffer fitted;
	size_t padding;
};

struct layout {
	const struct table *table;
	struct placing *placings;
	bool has_colour;
};

static bool is_same_cell(struct text a, struct text b)
{
	return a.at == b.at && a.size == b.size;
}

/* Makes the text printable, and returns its width. */
static size_t measure(struct table *table, struct text *text)
{
	if (utf8_plain_size(*text) == text->size)
		return text->size;
	table->scratch.size = 0;
	escape_printable(&table->scratch, *text);
	if (table->scratch.size != text->size)
		*text = arena_copy(&table->arena, buffer_text(&table->scratch));
	return utf8_width(*text);
}

static void measure_columns(struct table *table, struct placing *placings)
{
	size_t count = table->columns.count;
	for (size_t i = 0; i < count; i++)
		placings[i].width = measure(table, &table->columns.items[i].title);
	for (size_t row = 0, rows = table_rows(table); row < rows; row++) {
		struct text *cells = table_row(table, row);
		for (size_t i = 0; i < count; i++) {
			size_t width = row && is_same_cell(cells[i], *(cells + i - count))
					       ? 0
					       : measure(table, &cells[i]);
			placings[i].width = MAX(placings[i].width, width);
		}
	}
}

/* The width of the table with its names cut to `name_limit`. */
static size_t total_width(const struct layout *layout, size_t name_limit)
{
	size_t total = 0;
	for (size_t i = 0; i < layout->table->columns.count; i++) {
		bool is_name = layout->table->columns.items[i].kind == COLUMN_NAME;
		if (layout->placings[i].width)
			total += (total ? GAP : 0) +
				 (is_name ? MIN(layout->placings[i].width, name_limit)
					  : layout->placings[i].width);
	}
	return total;
}

/* What table_branch() has put before the name. */
static size_t indent_of(struct text cell)
{
	struct text name = cell;
	if (text_starts_with(cell, "+"))
		text_take_until(&name, ' ');
	return cell.size - text_trim_start(name).size;
}

/* Shortens the names of the cells with this indent. It yields where they would get too cramped. */
static void shorten_cells(struct table *table, size_t column, size_t indent, size_t width)
{
	const struct column *it = &table->columns.items[column];
	struct string_table names = { 0 };
	size_t rows = table_rows(table), kept_indent = MIN(indent, width - NARROWEST_NAME);
	uint32_t *ids = allocate(rows, sizeof(*ids)); /* plus one */
	for (size_t row = 0; row < rows; row++) {
		struct text cell = *table_cell(table, row, column);
		if (!it->is_indented || indent_of(cell) == indent)
			ids[row] = 1 + string_table_intern(&names, text_after(cell, indent));
	}
	fit_names_apart(names.strings.items, names.strings.count, width - kept_indent, it->is_prose,
			&table->arena);
	for (size_t row = 0; row < rows; row++) {
		if (!ids[row])
			continue;
		struct text *cell = table_cell(table, row, column);
		table->scratch.size = 0;
		buffer_add(&table->scratch, (struct text){ cell->at, kept_indent });
		buffer_add(&table->scratch, string_table_text(&names, ids[row] - 1));
		*cell = arena_copy(&table->arena, buffer_text(&table->scratch));
	}
	free(ids);
	string_table_release(&names);
}

static void shorten_column(struct table *table, size_t column, size_t width)
{
	size_t deepest = 0;
	for (size_t row = 0; table->columns.items[column].is_indented && row < table_rows(table);
	     row++)
		deepest = MAX(deepest, indent_of(*table_cell(table, row, column)));
	for (size_t indent = 0; indent <= deepest; indent++)
		shorten_cells(table, column, indent, width);
}

/* Bars go before names get cramped; numbers are never cut. */
static void fit_columns(struct table *table, const struct layout *layout, size_t room)
{
	bool drops_bars = total_width(layout, COMFORTABLE_NAME) > room;
	for (size_t i = 0; i < table->columns.count; i++)
		if (table->columns.items[i].kind == COLUMN_BAR && drops_bars)
			layout->placings[i].width = 0;
	size_t limit = room;
	while (limit > NARROWEST_NAME && total_width(layout, limit) > room)
		limit--;
	limit = MAX(limit, NARROWEST_NAME);
	for (size_t i = 0; i < table->columns.count; i++) {
		if (table->columns.items[i].kind != COLUMN_NAME ||
		    layout->placings[i].width <= limit)
			continue;
		layout->placings[i].width = limit;
		shorten_column(table, i, limit);
	}
}

static void add_spaces(struct buffer *out, size_t count)
{
	memset(buffer_reserve(out, count), ' ', count);
	out->size += count;
}

static void place_cell(const struct layout *layout, size_t index, struct text cell, bool is_title)
{
	const struct column *column = &layout->table->columns.items[index];
	struct placing *placing = &layout->placings[index];
	struct buffer *fitted = &placing->fitted;
	const char *style = is_title ? "\033[4m" : column->kind == COLUMN_BAR ? "\033[36m" : NULL;
	bool is_styled = style && layout->has_colour && cell.size;
	fitted->size = 0;
	if (is_styled)
		buffer_add(fitted, text_of(style));
	size_t start = fitted->size;
	add_fitted_prose(fitted, cell, placing->width);
	placing->cell = cell;
	placing->padding = placing->width - utf8_width(text_after(buffer_text(fitted), start));
	if (is_styled)
		buffer_add(fitted, TEXT("\033[0m"));
}

/* `cells` is NULL for the titles. */
static void add_row(struct buffer *out, const struct layout *layout, const struct text *cells)
{
	size_t pending_spaces = 0;
	for (size_t i = 0; i < layout->table->columns.count; i++) {
		const struct column *column = &layout->table->columns.items[i];
		const struct placing *placing = &layout->placings[i];
		if (!placing->width)
			continue;
		if (!cells || !is_same_cell(cells[i], placing->cell))
			place_cell(layout, i, cells ? cells[i] : column->title, !cells);
		bool pads_left = column->kind == COLUMN_NUMBER;
		pending_spaces += pads_left ? placing->padding : 0;
		if (placing->fitted.size) {
			add_spaces(out, pending_spaces);
			buffer_add(out, buffer_text(&placing->fitted));
			pending_spaces = 0;
		}
		pending_spaces += GAP + (pads_left ? 0 : placing->padding);
	}
	buffer_add_byte(out, '\n');
}

void write_terminal_table(struct table *table, struct output *output)
{
	struct layout layout = { .table = table, .has_colour = output_has_colour(output) };
	layout.placings = allocate(table->columns.count, sizeof(*layout.placings));
	measure_columns(table, layout.placings);
	if (output_columns(output))
		fit_columns(table, &layout, output_columns(output));
	add_row(&output->buffer, &layout, NULL);
	for (size_t row = 0, rows = table_rows(table); row < rows; row++) {
		add_row(&output->buffer, &layout, table_row(table, row));
		output_written(output);
	}
	for (size_t i = 0; i < table->columns.count; i++)
		buffer_release(&layout.placings[i].fitted);
	free(layout.placings);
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
