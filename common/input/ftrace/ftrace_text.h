/* The text of tracefs, atrace and trace-cmd report, as events. */
#pragma once

#include "input/ftrace/ftrace_line.h"
#include "os/input.h"

/*
 * For such text inside another format (see input_over()): hands over the events of all the lines
 * that are left, in their order. `place` is the line. Clock facts are added to `clocks`.
 */
void read_ftrace_events(struct input *input, struct trace_clocks *clocks,
			trace_event_receiver *receive, void *receiver);

/* Set the first four, and zero the rest. */
struct ftrace_parser {
	const struct input *input;   /* for its name and the number of the line */
	struct ftrace_bodies bodies; /* only its `clocks` */
	trace_event_receiver *receive;
	void *receiver;

	ARRAY(struct trace_event) losses; /* they take the time of the next event */
	uint64_t events, stated_events, last_time, empty_cpus;
	/* A line far ahead of the last waits until those after it bear its time out. */
	struct doubted_line {
		struct buffer text;
		uint64_t time, number;
	} doubted[2];
	size_t doubted_count;
	int64_t last_marker_pid;
	bool has_bare_ends; /* "E" with no pid */
	uint64_t damaged_lines, first_damaged_line;
	bool is_in_ticks;
	struct ftrace_heads heads;
};

/* False when the line has no LF, and does not show that it is whole. */
bool ftrace_parser_add(struct ftrace_parser *parser, struct text line, bool is_ended);
/* Warns of lines that it could not read. */
void ftrace_parser_finish(struct ftrace_parser *parser);

/* Whether these lines open a trace, with a header or without. */
bool starts_ftrace_text(struct text lines);
