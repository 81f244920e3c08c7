/* The live threads of a trace, by tid. */
#pragma once

#include "base/buffer.h"
#include "trace/cores.h"

/* A name that outlives resets of the dictionary, and is looked up once between them. */
struct lasting_name {
	struct buffer text;
	struct reset_watch watch; /* of `id` */
	name_id id;
};

/* Returns whether the name has changed. */
bool lasting_name_set(struct lasting_name *name, struct text text);

static inline name_id lasting_name_id(struct lasting_name *name, struct dictionary *dictionary)
{
	if (dictionary_was_reset(dictionary, &name->watch))
		name->id = name->text.size
				   ? intern_foreign_name(dictionary, buffer_text(&name->text))
				   : 0;
	return name->id;
}

struct open_marker {
	struct lasting_name name;
	frame_id frame;	     /* valid with the name's id, so only marker_frame() may look that up */
	bool is_from_kernel; /* so lost events may hold its end */
	bool is_partial;     /* the trace has said so */
	uint64_t serial;     /* of one whose end is already due; else 0 */
	uint64_t begin, self;
	struct text owner; /* of the lock that it waits for; a part of `name` */
	int64_t owner_tid; /* or 0 */
};

struct trace_process {
	int64_t pid;
	struct lasting_name
		name; /* its full name, or else the last of a main thread that has gone */
	bool has_full_name;
	struct trace_thread *main; /* or NULL */
};

/* A synchronous binder call that awaits its reply. */
struct binder_call {
	struct trace_process *server;
	uint64_t begin;
	uint64_t nested_id; /* of a call that the server makes back to the client */
	bool is_serving;    /* that one */
	bool was_received, was_answered, has_slept;
};

struct trace_thread {
	int64_t tid, pid;			     /* set `pid` with trace_threads_set_pid() */
	uint32_t id;				     /* in its table */
	struct trace_process *process, *led_process; /* its own; the one whose pid is its tid */
	struct lasting_name name;
	bool name_is_sure, has_own_event;
	/* Its names and ids as one number, for the cache of contexts; zero the watch to renew it.
	 */
	struct reset_watch identity_watch;
	uint32_t identity;
	name_id identity_name, identity_process;

	enum sched_state state;
	bool is_scheduled;   /* it has had a scheduler event, so all its time is written */
	bool is_unscheduled; /* it went so long without one that none is awaited */
	bool is_newborn;     /* has not yet run */
	bool is_first_state;
	bool began_partial;
	bool follows_loss; /* the state is a guess until its end bears it out */
	int64_t cpu;	   /* while it runs */
	uint64_t state_begin, piece_begin;
	bool is_watched, is_quiet_since_loss; /* see schedule_watch() */
	bool has_pieces;
	bool continues_piece; /* only a field has changed, so its next piece counts no sample */
	uint32_t khz;	      /* this and `core` while it runs */
	enum core_size core;
	bool has_reason, reason_is_iowait;
	struct lasting_name reason;	 /* why it is blocked */
	ARRAY(struct binder_call) calls; /* outermost first */

	/* Outermost first. Those past `depth` only keep their memory. */
	ARRAY(struct open_marker) markers;
	size_t depth, lock_markers;
	uint64_t markers_changed;

	/* Its latest piece that awaits something, and what any of them await; see holdback.h. */
	uint64_t held_position;
	uint8_t awaits;
};

/* Whether its present state is, for all that is known before its end. */
static inline bool trace_thread_is_partial(const struct trace_thread *thread)
{
	return thread->began_partial || thread->follows_loss || !thread->state;
}

/* The innermost, or NULL. */
static inline struct binder_call *trace_thread_call(const struct trace_thread *thread)
{
	return thread->calls.count ? &thread->calls.items[thread->calls.count - 1] : NULL;
}

/* 0 for NULL, and for one that has no name yet. */
static inline name_id trace_process_name(struct trace_process *process,
					 struct dictionary *dictionary)
{
	if (!process)
		return 0;
	bool is_by_thread =
		!process->has_full_name && process->main && process->main->name.text.size;
	return lasting_name_id(is_by_thread ? &process->main->name : &process->name, dictionary);
}

/* Empty when zeroed. */
struct trace_threads {
	struct tuple_table pids;
	ARRAY(struct trace_process *) processes; /* by id in `pids`; they last to the end */
	struct tuple_table tids;
	ARRAY(struct trace_thread *) list; /* by id in `tids`; NULL for one that has gone */
	struct trace_thread *recent[4096]; /* by the low bits of the tid */
};

/* Both return NULL for NO_ID, and for the idle threads, which have tid 0. */
struct trace_thread *trace_threads_find(struct trace_threads *threads, int64_t tid);
/* The slow part of trace_threads_get(), which adds a thread that is new. */
struct trace_thread *trace_threads_add(struct trace_threads *threads, int64_t tid);

static inline struct trace_thread *trace_threads_get(struct trace_threads *threads, int64_t tid)
{
	if (!tid || tid == NO_ID)
		return NULL;
	struct trace_thread **recent = &threads->recent[(uint64_t)tid % COUNT_OF(threads->recent)];
	if (!*recent || (*recent)->tid != tid)
		*recent = trace_threads_add(threads, tid);
	return *recent;
}

/* One for each CPU, to hold the markers of interrupts. It has no intervals. */
struct trace_thread *trace_threads_idle(struct trace_threads *threads, int64_t cpu);
/* NULL for NO_ID and 0. */
struct trace_process *trace_threads_process(struct trace_threads *threads, int64_t pid);

static inline void trace_threads_set_pid(struct trace_threads *threads, struct trace_thread *thread,
					 int64_t pid)
{
	if (thread->pid == pid)
		return;
	thread->process = trace_threads_process(threads, pid);
	thread->identity_watch = (struct reset_watch){ 0 };
	thread->pid = pid;
}

void trace_threads_remove(struct trace_threads *threads, struct trace_thread *thread);
void trace_threads_release(struct trace_threads *threads);

/* A name that is not sure never replaces one that is, nor does the kernel's short form of it. */
void trace_thread_set_name(struct trace_thread *thread, struct text name, bool is_sure);

/* Fast path of that: nearly every event repeats a name of at most 15 bytes. */
static inline void trace_thread_rename(struct trace_thread *thread, struct text name, bool is_sure)
{
	uint64_t given[2] = { 0, 0 }, known[2] = { 0, 0 };
	if (!name.size || (thread->name_is_sure && !is_sure))
		return;
	if (name.size == thread->name.text.size && name.size < sizeof(given) &&
	    is_sure == thread->name_is_sure) {
		load_short(name.at, name.size, given);
		load_short(thread->name.text.bytes, name.size, known);
		if (given[0] == known[0] && given[1] == known[1])
			return;
	}
	trace_thread_set_name(thread, name, is_sure);
}
