/*
 * Makes each thread's intervals from its switches, and gives them stacks. samplepipe-perf(7) has
 * the rules.
 */
#pragma once

#include "input/perf/file/sample_fields.h"
#include "input/perf/machine.h"
#include "input/perf/own/notes.h"
#include "input/perf/stacks/stack_cache.h"
#include "trace/model.h"

enum sample_place { IN_USER, IN_KERNEL, IN_PAGE_FAULT };

/* A sample or snapshot. It is absent while it has no chain. */
struct kept_stack {
	struct buffer chain;
	uint64_t time, ip;
	unsigned cpu_mode;
	enum sample_place place; /* of a sample whose chain does not show it */
	uint64_t value;		 /* this and the rest are of a snapshot */
	struct buffer call, waits_on;
	uint64_t awaited;
};

enum { AWAITED_SNAPSHOTS = 4 };

struct own_thread {
	int32_t pid, tid;
	enum sched_state state;
	bool is_arriving; /* the kernel is still switching to it */
	int64_t cpu;
	uint64_t state_begin, interval_begin;

	int64_t credit; /* the running time that its samples stand for, less what they were given */
	enum sample_place next_place;
	struct kept_stack sample, fault;
	struct kept_stack snapshot;	  /* of its present wait */
	struct kept_stack short_snapshot; /* of a short wait, and so perhaps of the next ones */
	struct kept_stack
		by_address[AWAITED_SNAPSHOTS]; /* of announced waits, for the next there */
	const struct kept_stack *woken_from;
	struct buffer core_holder;

	uint64_t awaited, await_time; /* the address is 0 when there is none */
	bool await_is_timed;
	int32_t signaller;
	uint64_t woken_at; /* an estimate that came before the signal; else 0 */

	uint64_t born, running_time, burst, last_ran; /* a burst is the running since a long wait */
};

/* Set the first six, and zero the rest. */
struct intervals {
	struct machine *machine;
	struct stack_cache *stacks;
	struct dictionary *dictionary;
	struct trace_model *model;
	bool is_polled;
	bool lacks_kernel_samples;

	uint64_t now;
	struct tuple_table tids;
	ARRAY(struct own_thread *) by_tid, living; /* the first by index in `tids` */
	size_t early_wakeups;			   /* threads with a `woken_at` */
	struct {
		int32_t pid, tid;
		uint64_t time;
	} last_exit;
	ARRAY(uint64_t) cpus_left; /* when a recorded thread last left each */
	frame_list frames;
	struct buffer text;
};

/* Everything else happens at this time. It never goes back. */
void intervals_advance(struct intervals *intervals, uint64_t time);

/* NULL unless it lives. */
struct own_thread *intervals_find(struct intervals *intervals, int32_t tid);
/* Makes a thread that is new. One that has exited is NULL, unless it `is_born`. */
struct own_thread *intervals_thread(struct intervals *intervals, int32_t pid, int32_t tid,
				    bool is_born);

/* Who ended a wait. Zeroed when nobody is known to have. */
struct waker {
	int32_t tid;
	bool is_interrupt, is_inferred;
};

void intervals_switch(struct intervals *intervals, struct own_thread *thread,
		      enum sched_state state, int64_t cpu);
/* Makes a sleeping thread runnable. Without a waker, it is worked out. */
void intervals_wake(struct intervals *intervals, struct own_thread *thread, struct waker waker);
/* Switches were lost, so what each thread has done since its last one is unknown. */
void intervals_lose_states(struct intervals *intervals);
void intervals_exit(struct intervals *intervals, struct own_thread *thread);

/* Gives the model an event of this thread, such as a marker. */
void intervals_add_event(struct intervals *intervals, struct own_thread *thread,
			 struct trace_event event);
struct trace_event intervals_event(struct intervals *intervals, const struct own_thread *thread,
				   enum trace_event_kind kind);

void intervals_add_sample(struct intervals *intervals, struct own_thread *thread,
			  const struct sample_fields *fields);
void intervals_add_fault(struct intervals *intervals, struct own_thread *thread,
			 const struct sample_fields *fields);
void intervals_add_snapshot(struct intervals *intervals, struct own_thread *thread,
			    const struct sample_fields *fields, struct own_note note);

void intervals_forget_stacks(struct own_thread *thread);

/* Ends the open intervals as partial, and frees all. */
void intervals_finish(struct intervals *intervals);

/* From detail.c: the stack and fields of the thread's interval that ends now. */
struct interval_detail interval_detail(struct intervals *intervals, struct own_thread *thread,
				       struct waker waker);
/* The snapshot that stands for its present wait, or NULL. */
const struct kept_stack *snapshot_of_wait(const struct intervals *intervals,
					  const struct own_thread *thread);

/* From wakers.c. */
void wakers_await(struct intervals *intervals, struct own_thread *thread, uint64_t address,
		  bool is_timed);
void wakers_signal(struct intervals *intervals, const struct own_thread *signaller,
		   uint64_t address, bool wakes_all);
/* The recorder estimates that the thread was woken now. */
void wakers_estimate(struct intervals *intervals, struct own_thread *thread);
/* Wakes those whose signal has not come in time. */
void wakers_give_up(struct intervals *intervals);
struct waker waker_of(struct intervals *intervals, const struct own_thread *thread);
