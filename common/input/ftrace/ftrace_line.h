/*
 * One event as tracefs and trace-cmd print it:
 *
 *	RenderThread-7591 ( 7459) [004] ...1 538.738762: tracing_mark_write: B|7459|query
 *	RenderThread-7591    4d..2. 538.738762: sched_switch: ...
 */
#pragma once

#include "input/ftrace/gpu_event.h"
#include "trace/clocks.h"
#include "trace/sched_state.h"

struct ftrace_line {
	struct text comm;
	int64_t tid, pid, cpu; /* `pid` may be NO_ID */
	bool has_flags, in_interrupt;
	bool is_in_ticks; /* the clock is a counter, whose time has no unit */
	uint64_t time;	  /* NO_TIME when it does not fit */
	struct text event,
		body; /* `event` is empty for a line of the function tracer and the like */
};

/* False for any other line. */
bool parse_ftrace_line(struct text text, struct ftrace_line *line);

enum { MAX_HEAD_SIZE = 45 }; /* so that one fills a cache line */

/* What stands before the CPU in recent lines. Empty when zeroed. */
struct ftrace_heads {
	uint8_t size; /* of the last; columns seldom move */
	struct known_head {
		int64_t tid, pid;
		uint8_t size, comm_at, comm_size;
		char text[MAX_HEAD_SIZE];
	} known[256];
};

/* Fast path of parse_ftrace_line() for a run of lines: it knows a thread again by its text. */
bool parse_next_ftrace_line(struct ftrace_heads *heads, struct text text, struct ftrace_line *line);

/* What bodies depend on, and leave behind. */
struct ftrace_bodies {
	struct trace_clocks *clocks;
	enum state_layout layout;
	struct gpu_values gpu;
};

/*
 * Fills in the whole event but its `place`; one that we have no use for is TRACE_OTHER. False when
 * a body that we need is not whole. Texts point into the line or into `bodies`.
 */
bool parse_ftrace_body(struct ftrace_bodies *bodies, const struct ftrace_line *line,
		       struct trace_event *event);
