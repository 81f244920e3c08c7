/* What every reader of a trace gives the model (model.h). All texts are borrowed for one call. */
#pragma once

#include "stream/frame_record.h"
#include "stream/sample.h"

/* As a tid: whichever thread the event's CPU last switched to, for formats that leave it out. */
#define CPU_HOLDER (NO_ID + 1)

/* In ns. CPUs' clocks differ by far less, so a longer step back is a damaged time. */
enum { TRACE_MAX_STEP_BACK = 100000000 };
/* So is that of a first or last event which is more than an hour from the rest. */
#define TRACE_LONGEST_EDGE_GAP UINT64_C(3600000000000)

enum trace_event_kind {
	TRACE_OTHER,  /* only shows that `tid` ran on `cpu`; with a `name` it counts as not read */
	TRACE_SWITCH, /* `tid` leaves `cpu` in `state`, and `target` takes it; either may be NO_ID
		       */
	TRACE_WAKING, /* `tid` wakes `target` */
	TRACE_WAKEUP, /* the same from sched_wakeup; ignored once there has been a TRACE_WAKING */
	TRACE_BLOCKED_REASON,  /* `name` is the kernel function in which `target` last blocked */
	TRACE_NEW_THREAD,      /* `target` is born, so its tid may have been another's */
	TRACE_WAKEUP_NEW,      /* `target` starts, runnable; it is born unless it just was */
	TRACE_THREAD_NAME,     /* only names `target`, and `target_pid` as `name`; no time */
	TRACE_EXIT,	       /* `target` is gone, in a trace whose switches do not say so */
	TRACE_INTERRUPT_BEGIN, /* on `cpu`; for wakeups that lack `in_interrupt` */
	TRACE_INTERRUPT_END,
	TRACE_NO_EFFECT, /* it was read, and says no more than TRACE_OTHER */

	/* `cookie` is the transaction. One-way transactions are no calls. */
	TRACE_BINDER_CALL,     /* `tid` calls `target_pid`, and there `target` if that is chosen */
	TRACE_BINDER_REPLY,    /* `tid` answers `target` */
	TRACE_BINDER_RECEIVED, /* `tid` takes a transaction of any kind */

	/*
	 * GPU work. `cookie` is the key of the job within its `family`, or of the fence; `name` is
	 * the queue or the fence's timeline; `scope` is the device or the fence's driver.
	 */
	TRACE_JOB_SUBMIT,
	TRACE_JOB_RUN,	/* it is handed to its queue; `inner_time` is as in TRACE_GPU_CLOCK, or 0 */
	TRACE_JOB_DONE, /* it ran from the tick `inner_time` to the tick `target`, if those are set
			 */
	TRACE_GPU_CLOCK, /* Adreno's 19.2 MHz counter shows `inner_time` */
	TRACE_FENCE_INIT,
	TRACE_FENCE_SIGNALED,
	TRACE_FENCE_WAIT_BEGIN,
	TRACE_FENCE_WAIT_END,

	/*
	 * For a trace that gives `tid`'s states in place of switches. The end has the `state` and
	 * `cpu` again, the waker as `target`, and the blocked reason as `name`.
	 */
	TRACE_STATE_BEGIN,
	TRACE_STATE_END,

	TRACE_BEGIN,	/* `name` opens on `tid` */
	TRACE_END,	/* closes the innermost marker that TRACE_BEGIN opened on `tid` */
	TRACE_COMPLETE, /* `name` lasts `duration`; of those that begin together, longest first */
	TRACE_INSTANT,	/* this and the last are on `tid`, unless they have a `track` */
	TRACE_ASYNC_BEGIN, /* `name` opens on `track`, which defaults to the name */
	TRACE_ASYNC_END,   /* closes the latest with its `pid`, `scope`, `cookie` and any `name` */
	TRACE_COUNTER,	   /* the counter with this `pid`, `name` and `track` becomes `value` */

	/* The `target` of these two is a CPU. */
	TRACE_FREQUENCY, /* it now runs at `count` kHz */
	TRACE_CPU_INFO,	 /* it exists, with the capacity `count` in any unit, or 0; no time */

	/*
	 * `count` events (0 if unknown) of `cpu` are missing between its previous event and `time`.
	 * With no `cpu` they are only reported, and no scheduler state is in doubt; but the
	 * markers that a `target` has open are.
	 */
	TRACE_LOST,
	/*
	 * These two come first, and their time is ignored. `count` CPUs are traced, and the first
	 * event of each may still bring a TRACE_LOST. `count` of the oldest events were
	 * overwritten.
	 */
	TRACE_CPU_COUNT,
	TRACE_OVERWRITTEN,
	TRACE_SAMPLE, /* `sample` is passed on in order; `time` is its own */
};

/* Whose events a job comes from, which says what its key is. */
enum job_family {
	FAMILY_FENCE,	      /* not a job: a fence's context and number */
	FAMILY_AMDGPU,	      /* the same, of the fence that is signaled when it is done */
	FAMILY_SCHEDULER,     /* the same, from Linux 6.17 */
	FAMILY_OLD_SCHEDULER, /* the address of that fence */
	FAMILY_ADRENO,	      /* a context and a timestamp */
};

enum sched_state {
	SCHED_UNKNOWN,
	SCHED_RUNNING,
	SCHED_RUNNABLE,	 /* woken, and waiting for a CPU */
	SCHED_PREEMPTED, /* switched out while runnable: R and R+ */
	SCHED_SLEEPING,
	SCHED_DORMANT, /* a kernel worker's sleep, which may have a blocked reason */
	SCHED_UNINTERRUPTIBLE,
	SCHED_STOPPED,
	SCHED_DEAD,
};

/* The fields of one of FrameTimeline's actual frames. Empty ones are left out. */
struct frame_verdict {
	struct text present, jank, surface, vsync_id, display_id, after_vsync, allowed;
};

/* By `enum timeline_field`. */
static inline struct text *verdict_field(struct frame_verdict *verdict, size_t field)
{
	struct text *fields[TIMELINE_FIELDS] = { &verdict->present,    &verdict->jank,
						 &verdict->surface,    &verdict->vsync_id,
						 &verdict->display_id, &verdict->after_vsync,
						 &verdict->allowed };
	return fields[field];
}

/* What a recorder adds to an interval, with ids of the sink's dictionary. */
struct interval_detail {
	const frame_id *frames; /* leaf first; they go under the thread's markers */
	uint32_t depth;		/* may be 0 */
	fields_id fields;
};

/* Start from BLANK_TRACE_EVENT. An empty text or NO_ID means that the trace does not say. */
struct trace_event {
	enum trace_event_kind kind;
	enum sched_state state;
	bool in_interrupt; /* `tid` was only interrupted, so it woke nobody */
	bool is_partial; /* of a marker or state that is cut, or a switch that bounds such states */
	bool lacks_flags;   /* so only interrupt events can show that `tid` was interrupted */
	bool is_iowait;	    /* of TRACE_BLOCKED_REASON and TRACE_STATE_END */
	uint8_t family;	    /* an enum job_family */
	bool is_unnestable; /* of TRACE_ASYNC_BEGIN: it is ignored while its like is open */
	uint64_t time;	    /* ns */
	uint64_t place;	    /* a line or an offset, for messages; 0 for none */

	/* Where it happened. Give a `cpu` only when the kernel saw `tid` run there. */
	int64_t tid, pid, cpu;
	struct text thread_name;    /* as it was at that time */
	struct text name_when_read; /* looked up later, so used only for want of another */

	/* The thread that it is about. */
	int64_t target, target_pid;
	struct text target_name;

	struct text name, track, scope;
	union {
		uint64_t duration, cookie, count;
		double value;
		const struct sample *sample;	      /* with ids of the sink's dictionary */
		const struct interval_detail *detail; /* of TRACE_STATE_END, or NULL */
	};
	uint64_t inner_time; /* of TRACE_ASYNC_BEGIN: in markers that the trace does not nest in it
			      */
	const struct frame_verdict *verdict; /* for TRACE_ASYNC_BEGIN, or NULL */
};

#define BLANK_TRACE_EVENT      \
	((struct trace_event){ \
		.tid = NO_ID, .pid = NO_ID, .cpu = NO_ID, .target = NO_ID, .target_pid = NO_ID })

static inline enum trace_event_kind binder_transaction_kind(bool is_reply, uint64_t flags)
{
	enum { ONE_WAY = 1 };
	return is_reply		 ? TRACE_BINDER_REPLY
	       : flags & ONE_WAY ? TRACE_NO_EFFECT
				 : TRACE_BINDER_CALL;
}

typedef void trace_event_receiver(void *receiver, const struct trace_event *event);
