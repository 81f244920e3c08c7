/* Writes a thread's intervals and markers as samples, and amends those that are held back. */
#pragma once

#include "stream/memo.h"
#include "trace/holdback.h"
#include "trace/threads.h"

/* What the end of a state says about all its pieces. */
struct outcome {
	enum sched_state state;
	bool is_partial;
	bool woken_by_interrupt;
	bool waker_is_inferred;
	struct trace_thread *waker; /* or NULL */
	struct text queue;	    /* of the GPU job or fence that ended it */
	int64_t cpu;
	const struct interval_detail *detail; /* or NULL */
};

/* Set `out.sink`, `dictionary` and `threads`, and zero the rest. */
struct pieces {
	struct holdback out;
	struct dictionary *dictionary;
	struct trace_threads *threads;
	enum trace_use use;
	bool has_switches, has_pids; /* the trace's switches say which process a thread is in */
	uint64_t doubted;	     /* the last position that pieces_doubt_held() saw */
	frame_list stack;

	/* Ids that every piece needs. */
	struct reset_watch watch;
	name_id event, marker_file, kernel_file, interrupt, yes;
	frame_id empty_frame;
	fields_id sched_fields[SCHED_DEAD];
	name_id core_names[CORE_BIG + 1];
	key_id timeline_keys[TIMELINE_FIELDS];
	struct memo marker_frames;    /* by name */
	struct cached_context *cache; /* of recent records; most recur */
	uint32_t identities;	      /* given out so far; see thread_identity() */
};

/* Ends the thread's piece because its markers are about to change. */
void pieces_cut(struct pieces *pieces, struct trace_thread *thread, uint64_t time);
/* The same for a change of any other field: what follows counts no sample of its own. */
void pieces_cut_quietly(struct pieces *pieces, struct trace_thread *thread, uint64_t time);
/* Ends the last piece of its state. */
void pieces_end_state(struct pieces *pieces, struct trace_thread *thread, uint64_t time,
		      const struct outcome *outcome);

/* Gives the thread's held pieces that await `what` all that is known by now, and lets them go. */
void pieces_settle(struct pieces *pieces, struct trace_thread *thread, uint8_t what);
/* Makes the doubtful among all held waits unknown, and the doubtful markers partial. */
void pieces_doubt_held(struct pieces *pieces);

void pieces_write_marker(struct pieces *pieces, struct trace_thread *thread,
			 struct open_marker *marker, uint64_t end, bool is_partial);

enum item_route {
	ROUTE_IN_TURN,
	ROUTE_AT_ONCE,	   /* for holdback.make_way */
	ROUTE_PLACEHOLDER, /* it only takes its turn, so that holdback.make_way is called */
};

/* A marker, job or counter value that is on no thread's stack. Empty texts are left out. */
struct track_item {
	enum sample_kind kind;
	int64_t tid, pid;
	struct text thread_name, name, track, driver;
	enum item_route route;
	struct frame_verdict verdict;
	bool is_partial;
};

/* `times` has the time, the weight, and `self`, `queued` or `value`. */
void pieces_write_track_item(struct pieces *pieces, const struct track_item *item,
			     struct sample times);

/* Fast path of that for a counter's values. `ids` starts zeroed, and belongs to this item. */
struct item_ids {
	struct reset_watch watch;
	struct trace_process *process;
	name_id process_name;
	context_id context;
	frame_id frame;
};
void pieces_write_again(struct pieces *pieces, const struct track_item *item, struct item_ids *ids,
			struct sample times);

void pieces_finish(struct pieces *pieces);
