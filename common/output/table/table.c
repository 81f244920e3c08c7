#include "output/table/table.h"

#include <inttypes.h>

#include "base/quantity.h"

static struct text keep_scratch(struct table *table)
{
	struct text text = arena_copy(&table->arena, buffer_text(&table->scratch));
	table->scratch.size = 0;
	return text;
}

void table_column(struct table *table, enum column_kind kind, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&table->scratch, format, arguments);
	va_end(arguments);
	ARRAY_PUSH(table->columns, (struct column){ .title = keep_scratch(table), .kind = kind });
}

void table_expect_rows(struct table *table, size_t rows)
{
	ARRAY_RESERVE(table->cells, rows * table->columns.count);
}

void table_name(struct table *table, struct text name)
{
	ARRAY_PUSH(table->cells, name);
}

void table_number(struct table *table, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&table->scratch, format, arguments);
	va_end(arguments);
	table_name(table, keep_scratch(table));
}

void table_grouped(struct table *table, uint64_t value)
{
	add_grouped(&table->scratch, value);
	table_name(table, keep_scratch(table));
}

void table_duration(struct table *table, double nanoseconds)
{
	add_duration(&table->scratch, nanoseconds);
	table_name(table, keep_scratch(table));
}

void table_branch(struct table *table, struct text name, uint32_t depth)
{
	/* Deep lines start again at the left, and say how many levels they leave out. */
	enum { LEVELS = 24 };
	if (depth >= LEVELS)
		buffer_printf(&table->scratch, "+%" PRIu32 " ", depth - depth % LEVELS);
	buffer_printf(&table->scratch, "%*s", (int)(depth % LEVELS), "");
	buffer_add(&table->scratch, name);
	table_name(table, keep_scratch(table));
}

void table_bar(struct table *table, double own, double all)
{
	enum { WIDTH = 12 };
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	int solid = (int)(own * WIDTH * 8 + 0.5);
	int shaded = (int)(all * WIDTH + 0.5) - (solid + 7) / 8;
	for (int i = 0; i < solid / 8; i++)
		buffer_add(&table->scratch, TEXT("█"));
	buffer_add(&table->scratch, text_of(eighths[solid % 8]));
	for (int i = 0; i < shaded; i++)
		buffer_add(&table->scratch, TEXT("░"));
	table_name(table, keep_scratch(table));
}

void table_repeat_numbers(struct table *table, size_t rows_up)
{
	size_t width = table->columns.count;
	for (size_t i = table->cells.count % width;
	     i < width && table->columns.items[i].kind != COLUMN_NAME; i++)
		table_name(table, table->cells.items[table->cells.count - rows_up * width]);
}

void table_release(struct table *table)
{
	free(table->columns.items);
	free(table->cells.items);
	arena_release(&table->arena);
	buffer_release(&table->scratch);
	*table = (struct table){ 0 };
}
