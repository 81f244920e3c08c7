/* The inside of the model, which model.c, scheduling.c, markers.c and troubles.c share. */
#pragma once

#include "base/protobuf.h"
#include "trace/jobs.h"
#include "trace/model.h"
#include "trace/tracks.h"

/* The last job or fence that a CPU completed, while its next wakeups may come from that. */
struct gpu_signal {
	bool is_live, is_job, in_interrupt, lacks_flags;
	unsigned interrupt_depth;
	uint32_t queue;
	uint64_t time;
};

struct trace_cpu {
	bool has_events;
	int64_t holder;	   /* a tid, or NO_ID while that is not known */
	bool has_switched; /* since `watched_since` */
	uint64_t watched_since,
		last; /* the times of its first event after any loss, and its last */
	unsigned interrupt_depth;
	struct gpu_signal signal;
};

/* A thread between the two events of a wait for a fence. */
struct fence_wait {
	int64_t tid;
	uint64_t fence, begin;
	uint32_t queue;
	bool is_signaled, is_for_display;
};

/* The end of a TRACE_COMPLETE. */
struct due_end {
	uint64_t time, serial;
	int64_t tid; /* NO_ID on a track */
};

/* Something amiss, which is reported once, at the end. */
struct trouble {
	uint64_t count;
	uint64_t place, time; /* of the first */
};

struct troubles {
	struct trouble losses, missing_switches, steps_back, unmatched_ends;
	struct trouble bad_times, bad_cpus, long_names, extra_counters;
	struct trouble deep_markers, skipped_markers, shed_markers;
	int64_t first_deep_tid;
	unsigned far_steps_in_a_row;
	uint64_t lost_events, overwritten_events, longest_step_back;
	bool has_uncounted_loss;
	int64_t first_lossy_cpu;
	uint64_t unfinished_markers, unresolved_waits, unsure_wakers;
};

/* A binder call that its server may not have taken yet. */
struct recent_call {
	uint64_t id;
	int64_t client;
};

struct trace_model {
	struct sink *sink;
	const char *name, *place_unit;
	bool has_stacks; /* see trace_source */
	struct trace_clocks clocks, *clocks_wanted;

	bool has_times;
	uint64_t first, now;
	uint64_t place; /* of the event in hand */
	uint64_t event_count;
	bool has_wakings, has_wakeups, has_given_states, has_interrupts;

	struct trace_threads threads;
	ARRAY(uint32_t) watched; /* ids of threads */
	ARRAY(bool) is_watched;	 /* by id, which a later thread of the same tid takes over */
	uint64_t repeated_doubts;
	ARRAY(struct trace_cpu) cpus;
	uint64_t cpus_seen, cpus_expected;
	struct cores cores;
	struct recent_call recent_calls[1024]; /* by the low bits of the id */
	struct pieces pieces;
	struct trace_tracks tracks;
	struct gpu_jobs jobs;
	ARRAY(struct fence_wait) fence_waits;
	bool has_fence_signals;
	ARRAY(struct due_end) due_ends; /* a heap */
	uint64_t serials;
	struct troubles troubles;
	struct string_table unread_names;
	number_list unread; /* counts, by name */
	uint32_t last_unread;
};

/* scheduling.c. `thread` is the event's own and `cpu` its CPU; either may be NULL. */
void schedule_switch(struct trace_model *model, const struct trace_event *event,
		     struct trace_thread *thread, struct trace_cpu *cpu);
void schedule_wakeup(struct trace_model *model, const struct trace_event *event,
		     struct trace_thread *thread, const struct trace_cpu *cpu);
void schedule_birth(struct trace_model *model, const struct trace_event *event);
void schedule_blocked_reason(struct trace_model *model, const struct trace_event *event);
/* The thread has a new state or marker, which lost events would put in doubt. */
void schedule_watch(struct trace_model *model, struct trace_thread *thread);
/* The CPU's clock has changed. */
void schedule_frequency(struct trace_model *model, int64_t cpu);
void schedule_given_state(struct trace_model *model, const struct trace_event *event,
			  struct trace_thread *thread);
/* Events of the CPU are missing from `since` until now. */
void schedule_loss(struct trace_model *model, int64_t cpu, uint64_t since);
/* Writes what the thread has open as partial, and removes it. */
void schedule_removal(struct trace_model *model, struct trace_thread *thread);
/* The thread that the event is about, with the name and process that it gives; or NULL. */
struct trace_thread *event_target(struct trace_model *model, const struct trace_event *event);

/* markers.c. This takes the kinds from TRACE_BEGIN to TRACE_COUNTER. */
void markers_add(struct trace_model *model, const struct trace_event *event,
		 struct trace_thread *thread);
/* Ends the complete markers that last no longer than `time`, and moves `now` along with them. */
void markers_end_due(struct trace_model *model, uint64_t time);
/* Writes the thread's open markers as partial; its piece must have just ended. */
void markers_abandon(struct trace_model *model, struct trace_thread *thread, bool only_from_kernel);

/* gpu_waits.c. This takes the kinds from TRACE_JOB_SUBMIT to TRACE_FENCE_WAIT_END. */
void gpu_add(struct trace_model *model, const struct trace_event *event,
	     const struct trace_thread *thread, struct trace_cpu *cpu);
/* These give the queue whose work ended a wait just now, or an empty text. */
struct text gpu_queue_of_wakeup(struct trace_model *model, const struct trace_event *wakeup,
				const struct trace_cpu *cpu);
struct text gpu_queue_of_fence_wait(struct trace_model *model, const struct trace_thread *waiter);

/* binder.c */
void binder_add(struct trace_model *model, const struct trace_event *event,
		struct trace_thread *thread);
/* The thread has done something in user space, so it waits for no reply. */
void binder_leave(struct trace_model *model, struct trace_thread *thread);
/* Call the first before the sleep's piece is written. */
void binder_end_sleep(struct trace_thread *thread);
void binder_begin_sleep(struct trace_thread *thread);

/* troubles.c */
void trouble_note(const struct trace_model *model, struct trouble *trouble);
/* Fails with the input's name and the place of the event in hand before the message. */
_Noreturn void model_fail(const struct trace_model *model, const char *format, ...) PRINTF_LIKE(2);
/* For --info: an event of this name was not read. */
void troubles_count_unread(struct trace_model *model, struct text name);
/* As warnings, and as facts for --info. */
void troubles_report(const struct trace_model *model);
