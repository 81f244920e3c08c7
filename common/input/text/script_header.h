/*
 * The line that starts a sample in `perf script` text. Any field may be absent, and names may hold
 * blanks, digits, colons and brackets, so fields are told apart by their shape and by the width of
 * their column. Results point into the line.
 */
#pragma once

#include "input/text/script_frame.h"
#include "stream/sample.h"

/* pool 2  8411/8413 [001]  677.680573:  250000 cpu-clock:  [tracepoint text] [leaf frame] */
struct script_header {
	struct text thread_name, event;
	int64_t pid, tid, cpu;
	uint64_t time, period;
	bool has_period;
	bool is_guessed;	 /* "app 10 5": no column shows where the name ends */
	bool is_from_simpleperf; /* report_sample.py, which puts a tab after the name */
	struct text record; /* "SWITCH OUT preempt" of a PERF_RECORD_ line, which is no sample */
	bool has_text;	    /* after the event, and no leaf */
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

/* What the lines that leave no doubt have shown. It decides "app 10 5" where there is no time. */
enum period_habit { PERIODS_UNKNOWN, PERIODS_PRINTED, PERIODS_ABSENT };

enum header_evidence parse_script_header(struct text line, enum period_habit habit,
					 struct script_header *header);
