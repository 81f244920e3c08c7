/* A seeded scheduler, whose events go to the writer of some trace format. */
#pragma once

#include <inttypes.h>

#include "base/memory.h"
#include "os/output.h"

enum { SIM_MAX_DEPTH = 6, SIM_NAME_SIZE = 32, SIM_KERNEL_NAME_SIZE = 16 };

struct sim_settings {
	uint64_t seed, threads, cpus, events;
	uint64_t apps, rounds; /* of the phone */
	bool has_exits;	       /* threads end, and their tids are used again */
};

/* The idle thread of each CPU has tid 0. */
struct sim_task {
	int64_t tid, pid;
	char name[SIM_KERNEL_NAME_SIZE];
	const char *process; /* of a main thread: its full name, or NULL */
};

enum sim_event_kind {
	SIM_SWITCH,	    /* from `task`, which is left in `state`, to `target` */
	SIM_WAKING,	    /* of `target` */
	SIM_BLOCKED_REASON, /* `text` is where `target` blocked */
	SIM_WAKEUP_NEW,	    /* `target` is born */
	SIM_PRINT,	    /* `text` is what `task` wrote to trace_marker, without a newline */
	SIM_FREQUENCY,	    /* `target_cpu` now runs at `number` kHz */
	SIM_BINDER,	    /* the transaction `number` is sent to `target` */
	SIM_BINDER_RECEIVED,
};

/* One of FrameTimeline's frames, which only Perfetto records. Times are in ns. */
struct sim_timeline_frame {
	const char *layer; /* NULL for the display's */
	int64_t pid, vsync_id, display_id;
	uint64_t vsync, deadline, begin, end;
	unsigned jank; /* its bits */
};

struct sim_event {
	enum sim_event_kind kind;
	uint64_t time; /* ns: whole microseconds, and later than the last event's */
	unsigned cpu;
	bool in_interrupt;
	const struct sim_task *task, *target; /* `task` holds the CPU */
	const char *state;		      /* R, R+, S, D, I, T or X */
	const char *text;
	uint64_t number;
	unsigned target_cpu;
	bool is_reply, is_iowait;
};

/* `begin` returns what the others are given. */
struct sim_writer {
	void *(*begin)(struct output *output, const struct sim_settings *settings);
	void (*event)(void *writer, const struct sim_event *event);
	void (*end)(void *writer);
	void (*frame)(void *writer, const struct sim_timeline_frame *frame); /* or NULL */
};

extern const struct sim_writer ftrace_writer, trace_cmd_writer, perfetto_writer,
	perfetto_full_writer;

/*
 * `truth` may be NULL. It gets these lines, with tabs between the fields and "-" for none:
 *
 *	interval TID BEGIN END SCHED CPU WAKER STACK PARTIAL
 *	marker TID BEGIN END SELF NAME PARTIAL
 *	async BEGIN END NAME PARTIAL
 *	counter BEGIN END NAME VALUE
 *
 * WAKER is a tid or [interrupt]. STACK has the root first, and semicolons between its frames.
 */
void simulate(const struct sim_settings *settings, const struct sim_writer *format,
	      struct output *trace, struct output *truth);

/*
 * See android.h. `truth` gets a header, and a line for each frame with these fields:
 *
 *	pid vsync_id begin verdict seen kind cause
 */
void simulate_android(const struct sim_settings *settings, const struct sim_writer *format,
		      struct output *trace, struct output *truth);
