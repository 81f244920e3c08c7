/* The five ways to print a table. */
#pragma once

#include "os/output.h"
#include "output/table/table.h"

enum table_format { FORMAT_TABLE, FORMAT_TSV, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN };
#define TABLE_FORMATS "table|tsv|csv|json|markdown"

/* Prints the table and leaves it empty. */
void table_write(struct table *table, enum table_format format, struct output *output);
