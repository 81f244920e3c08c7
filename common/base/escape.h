/*
 * Appends a name so that it stays text in some output format. All of them write control characters
 * and invalid UTF-8 as \xNN, so the result is valid UTF-8 on one line.
 */
#pragma once

#include "base/buffer.h"

/* For terminals and TSV. */
void escape_printable(struct buffer *out, struct text text);
/* With its quotes. */
void escape_json(struct buffer *out, struct text text);
/* For element content and quoted attributes. */
void escape_xml(struct buffer *out, struct text text);
/* Quoted where needed; what a spreadsheet would take for a formula gets a leading apostrophe. */
void escape_csv(struct buffer *out, struct text text);
/* For a table cell. */
void escape_markdown(struct buffer *out, struct text text);

/* As one word of a POSIX shell. Unlike the others, it keeps every byte. */
void escape_shell(struct buffer *out, struct text word);
