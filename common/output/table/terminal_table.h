/* Lays a table out for people: aligned, and within the terminal's width when that is known. */
#pragma once

#include "os/output.h"
#include "output/table/table.h"

/* Replaces the table's names with printable ones. */
void write_terminal_table(struct table *table, struct output *output);

/* Writes printable text as a heading, wrapped at its commas and semicolons to fit. */
void write_heading(struct output *output, struct text heading);
