/* Rows of text cells. table_format.h prints them. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/memory.h"

enum column_kind {
	COLUMN_NAME,   /* any bytes; may be shortened to fit a terminal */
	COLUMN_NUMBER, /* or empty, where there is none */
	COLUMN_BAR,    /* from table_bar(); only in FORMAT_TABLE */
};

struct column {
	struct text title;
	enum column_kind kind;
	bool is_prose;	  /* shortened only at its end, unlike a function's name */
	bool is_indented; /* its cells come from table_branch() */
};

/* Empty when zeroed. Add the columns, then the cells, row by row. */
struct table {
	ARRAY(struct column) columns;
	ARRAY(struct text) cells;
	struct arena arena;
	struct buffer scratch;
};

void table_column(struct table *table, enum column_kind kind, const char *format, ...)
	PRINTF_LIKE(3);
/* Optional, after the columns: saves memory in a long table. */
void table_expect_rows(struct table *table, size_t rows);
/* The name is borrowed. */
void table_name(struct table *table, struct text name);
void table_number(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/* "1,234,567" */
void table_grouped(struct table *table, uint64_t value);
/* "16.6 ms" */
void table_duration(struct table *table, double nanoseconds);
/* A copy of the name, indented by its depth in a tree. For a column that `is_indented`. */
void table_branch(struct table *table, struct text name, uint32_t depth);
/* Solid up to `own` and shaded on to `all`, both from 0 to 1. */
void table_bar(struct table *table, double own, double all);

/* Continues the row with the cells of an earlier one, up to a name. */
void table_repeat_numbers(struct table *table, size_t rows_up);

/* Leaves it empty. */
void table_release(struct table *table);

static inline size_t table_rows(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static inline struct text *table_cell(const struct table *table, size_t row, size_t column)
{
	return &table->cells.items[row * table->columns.count + column];
}

/* For a pass over the rows, which loads ahead: sorted names lie all over memory. */
static inline struct text *table_row(const struct table *table, size_t row)
{
	struct text *cells = table_cell(table, row, 0);
	size_t ahead = 8 * table->columns.count;
	if (row * table->columns.count + ahead < table->cells.count)
		for (size_t i = 0; i < table->columns.count; i++)
			if (table->columns.items[i].kind == COLUMN_NAME) {
				prefetch(cells[ahead + i].at);
				prefetch(text_end(cells[ahead + i]));
			}
	return cells;
}
