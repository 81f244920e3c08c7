/*
 * The lines of `perf script` text. Any field may be absent, and names may hold blanks, digits,
 * colons and brackets, so fields are told apart by their shape and by the width of their column.
 * Results point into the line.
 */
#pragma once

#include "stream/sample.h"

/*	    115e work(int)+0x15 (/opt/my app/a.out) */
struct script_frame {
	uint64_t address;
	struct text symbol, file; /* either may be empty */
	bool is_inlined;
};

/* pool 2  8411/8413 [001]  677.680573:  250000 cpu-clock:  [tracepoint text] [leaf frame] */
struct script_header {
	struct text thread_name, event;
	int64_t pid, tid, cpu;
	uint64_t time, period;
	bool has_period;
	bool is_from_simpleperf; /* report_sample.py, which puts a tab after the name */
	struct text record; /* "SWITCH OUT preempt" of a PERF_RECORD_ line, which is no sample */
	bool has_leaf;
	struct script_frame leaf;
};

/* How sure it is that a line starts a sample or record. */
enum header_evidence {
	HEADER_NONE,
	HEADER_BY_NUMBERS, /* it ends as a thread id, a period or a leaf frame would */
	HEADER_BY_EVENT,
	HEADER_BY_TIME,
};

enum header_evidence parse_script_header(struct text line, struct script_header *header);
bool parse_script_frame(struct text line, struct script_frame *frame);

/* The line that -F +srcline puts after a frame. `source` is empty when perf did not know it. */
bool parse_script_source(struct text line, struct text *source, bool *is_inlined);

/* Whether the line is surely a frame, although its indentation may have been changed. */
bool looks_like_script_frame(struct text line);
