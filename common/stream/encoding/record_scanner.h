/* Finds where the records of a stream start and end, past blank lines and log lines. */
#pragma once

#include "os/input.h"

/* Consumes blank and log lines, and returns the next line, cleaned; false at the end. */
bool peek_record_start(struct input *input, struct text *first_line);

struct scanned_record {
	struct text text;      /* as it stands in the input; buffered and not consumed */
	uint64_t lines;	       /* how many LFs it holds */
	struct text next_line; /* the first of the next record, cleaned; empty at the end */
};

/* The record that starts at the input's position. Fails past the limit on its size. */
struct scanned_record peek_record(struct input *input);

/* Appends the record in the form of record.h. */
void add_clean_record(struct buffer *out, struct text record);
