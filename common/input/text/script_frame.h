/* The frames of `perf script` text, and what follows them. Results point into the line. */
#pragma once

#include "base/number.h"

/*	    115e work(int)+0x15 (/opt/my app/a.out) */
struct script_frame {
	uint64_t address;
	struct text symbol, file; /* either may be empty */
	bool is_inlined;
};

bool parse_script_frame(struct text line, struct script_frame *frame);

/* The line that -F +srcline puts after a frame. `source` is empty when perf did not know it. */
bool parse_script_source(struct text line, struct text *source, bool *is_inlined);

/*
 * Without the fields that perf prints after a sample's leaf, or on a line after its stack:
 * registers, branches, instruction bytes, a physical address, page sizes and IPC.
 */
struct text without_appendix(struct text text);

/* Removes and returns the last word. The blanks before it stay. */
struct text take_last_word(struct text *text);

/* Of a word of the line, with the blanks before it. */
size_t column_width(struct text line, struct text word);
