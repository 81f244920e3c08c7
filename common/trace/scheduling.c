/* Follows each thread's scheduler state. samplepipe-traces(7) gives the rules. */
#include "trace/model_parts.h"

static bool is_runnable(enum sched_state state)
{
	return state == SCHED_RUNNABLE || state == SCHED_PREEMPTED;
}

static bool is_blocked(enum sched_state state)
{
	return state >= SCHED_SLEEPING;
}

struct trace_thread *event_target(struct trace_model *model, const struct trace_event *event)
{
	struct trace_thread *thread = trace_threads_get(&model->threads, event->target);
	if (!thread)
		return NULL;
	trace_thread_rename(thread, event->target_name, true);
	if (event->target_pid != NO_ID)
		trace_threads_set_pid(&model->threads, thread, event->target_pid);
	return thread;
}

void schedule_watch(struct trace_model *model, struct trace_thread *thread)
{
	if (thread->is_watched && !thread->is_quiet_since_loss)
		return;
	thread->is_watched = true;
	thread->is_quiet_since_loss = false;
	ARRAY_EXTEND(model->is_watched, (size_t)thread->id + 1);
	if (!model->is_watched.items[thread->id])
		ARRAY_PUSH(model->watched, thread->id);
	model->is_watched.items[thread->id] = true;
}

static struct outcome outcome_so_far(const struct trace_thread *thread)
{
	return (struct outcome){ .state = thread->state,
				 .is_partial = trace_thread_is_partial(thread),
				 .cpu = thread->cpu };
}

static struct outcome unknown_outcome(void)
{
	return (struct outcome){ .is_partial = true, .cpu = NO_ID };
}

/* From its first scheduler event on, and since its first piece, all of a thread's time counts. */
static void start_tiling(struct trace_model *model, struct trace_thread *thread)
{
	if (thread->is_scheduled)
		return;
	thread->is_scheduled = true;
	pieces_settle(&model->pieces, thread, AWAITS_SCHEDULER);
	if (!thread->has_pieces && !thread->depth)
		thread->piece_begin = model->now;
}

static void forget_reason(struct trace_model *model, struct trace_thread *thread)
{
	pieces_settle(&model->pieces, thread, AWAITS_REASON);
	if (thread->has_reason)
		lasting_name_set(&thread->reason, TEXT(""));
	thread->has_reason = thread->reason_is_iowait = false;
}

static void set_reason(struct trace_thread *thread, const struct trace_event *event)
{
	lasting_name_set(&thread->reason, event->name);
	thread->reason_is_iowait = event->is_iowait;
	thread->has_reason = event->name.size || event->is_iowait;
}

static void take_core(struct trace_model *model, struct trace_thread *thread)
{
	const struct core *core = cores_at(&model->cores, thread->cpu, model->now);
	thread->khz = core->khz;
	thread->core = core->size;
}

void schedule_frequency(struct trace_model *model, int64_t cpu)
{
	if ((size_t)cpu >= model->cpus.count)
		return;
	struct trace_thread *thread =
		trace_threads_find(&model->threads, model->cpus.items[cpu].holder);
	if (!thread || thread->state != SCHED_RUNNING || thread->cpu != cpu ||
	    thread->khz == model->cores.list.items[cpu].khz)
		return;
	pieces_cut_quietly(&model->pieces, thread, model->now);
	take_core(model, thread);
}

static void change_state(struct trace_model *model, struct trace_thread *thread,
			 struct outcome outcome, enum sched_state next)
{
	thread->is_first_state = !thread->is_scheduled;
	start_tiling(model, thread);
	if (model->fence_waits.count && is_blocked(outcome.state) && !outcome.queue.size)
		outcome.queue = gpu_queue_of_fence_wait(model, thread);
	if (thread->calls.count && thread->state == SCHED_SLEEPING)
		binder_end_sleep(thread);
	pieces_end_state(&model->pieces, thread, model->now, &outcome);
	if (thread->calls.count && next == SCHED_SLEEPING)
		binder_begin_sleep(thread);
	if (thread->has_reason && outcome.state != SCHED_RUNNING)
		forget_reason(model, thread);
	schedule_watch(model, thread);
	thread->state = next;
	thread->state_begin = model->now;
	thread->follows_loss = thread->began_partial = false;
	thread->cpu = NO_ID;
}

void schedule_removal(struct trace_model *model, struct trace_thread *thread)
{
	struct outcome outcome = thread->follows_loss ? unknown_outcome() : outcome_so_far(thread);
	outcome.is_partial = true;
	pieces_end_state(&model->pieces, thread, model->now, &outcome);
	markers_abandon(model, thread, false);
	pieces_settle(&model->pieces, thread, UINT8_MAX);
	trace_threads_remove(&model->threads, thread);
}

/* It has run since the CPU was first watched; what came before that is not known. */
static struct outcome first_run(struct trace_model *model, struct trace_thread *thread,
				const struct trace_cpu *cpu, int64_t number)
{
	bool is_fresh = !thread->is_scheduled && !thread->has_pieces && !thread->depth;
	start_tiling(model, thread);
	if (is_fresh)
		thread->piece_begin = cpu->watched_since;
	if (thread->piece_begin < cpu->watched_since)
		return unknown_outcome();
	return (struct outcome){ .state = SCHED_RUNNING, .is_partial = true, .cpu = number };
}

static void switch_out(struct trace_model *model, const struct trace_event *event,
		       struct trace_thread *thread, const struct trace_cpu *cpu)
{
	struct outcome outcome = outcome_so_far(thread);
	bool is_first = cpu && !cpu->has_switched;
	if (thread->state == SCHED_UNKNOWN && is_first) {
		outcome = first_run(model, thread, cpu, event->cpu);
	} else if (thread->state != SCHED_RUNNING) {
		outcome = unknown_outcome();
		if (thread->state && !is_first && !thread->follows_loss && !thread->is_first_state)
			trouble_note(model, &model->troubles.missing_switches);
	}
	pieces_settle(&model->pieces, thread, AWAITS_REASON);
	change_state(model, thread, outcome,
		     event->state == SCHED_DEAD ? SCHED_UNKNOWN : event->state);
	thread->is_newborn = false;
	if (event->state == SCHED_DEAD)
		schedule_removal(model, thread);
}

static void switch_in(struct trace_model *model, const struct trace_event *event,
		      struct trace_thread *thread)
{
	int64_t cpu = event->cpu;
	struct outcome outcome = outcome_so_far(thread);
	outcome.is_partial |= event->is_partial;
	if (is_runnable(thread->state))
		outcome.cpu = cpu;
	else if (thread->follows_loss && model->has_wakeups)
		outcome = unknown_outcome(); /* its wakeup is among the lost events */
	change_state(model, thread, outcome, SCHED_RUNNING);
	forget_reason(model, thread);
	thread->cpu = cpu;
	take_core(model, thread);
	thread->began_partial = event->is_partial;
	thread->is_newborn = false;
}

/* Another thread leaves the CPU, so the one that held it left at some unknown time. */
static void doubt_holder(struct trace_model *model, const struct trace_cpu *cpu, int64_t number)
{
	struct trace_thread *holder = trace_threads_find(&model->threads, cpu->holder);
	if (!holder || holder->state != SCHED_RUNNING || holder->cpu != number)
		return;
	trouble_note(model, &model->troubles.missing_switches);
	change_state(model, holder, unknown_outcome(), SCHED_UNKNOWN);
}

void schedule_switch(struct trace_model *model, const struct trace_event *event,
		     struct trace_thread *thread, struct trace_cpu *cpu)
{
	model->pieces.has_switches = true;
	model->pieces.has_pids |= event->pid != NO_ID;
	if (cpu && event->tid != CPU_HOLDER && event->tid != cpu->holder &&
	    (event->tid != NO_ID || event->target != cpu->holder))
		doubt_holder(model, cpu, event->cpu);
	if (thread)
		switch_out(model, event, thread, cpu);
	struct trace_thread *next = event_target(model, event);
	if (next)
		switch_in(model, event, next);
	if (cpu) {
		cpu->holder = event->target;
		cpu->has_switched = true;
		cpu->interrupt_depth = 0;
		cpu->signal.is_live = false;
	}
}

void schedule_wakeup(struct trace_model *model, const struct trace_event *event,
		     struct trace_thread *thread, const struct trace_cpu *cpu)
{
	model->has_wakeups = true;
	model->has_wakings |= event->kind == TRACE_WAKING;
	if (event->kind == TRACE_WAKEUP && model->has_wakings)
		return;
	struct trace_thread *target = event_target(model, event);
	if (!target || target->state == SCHED_RUNNING ||
	    (is_runnable(target->state) && !target->follows_loss))
		return;
	struct outcome outcome = unknown_outcome();
	if (is_blocked(target->state))
		outcome = outcome_so_far(target);
	bool is_idle = !event->tid || (event->tid == CPU_HOLDER && cpu && !cpu->holder);
	outcome.woken_by_interrupt =
		event->in_interrupt || is_idle || (cpu && cpu->interrupt_depth);
	outcome.waker = thread;
	if (cpu && cpu->signal.is_live && is_blocked(target->state))
		outcome.queue = gpu_queue_of_wakeup(model, event, cpu);
	if (event->lacks_flags && !model->has_interrupts && thread && !outcome.woken_by_interrupt) {
		outcome.waker_is_inferred = true;
		model->troubles.unsure_wakers++;
	}
	change_state(model, target, outcome, SCHED_RUNNABLE);
}

void schedule_birth(struct trace_model *model, const struct trace_event *event)
{
	struct trace_thread *former = trace_threads_find(&model->threads, event->target);
	if (former && former->is_newborn)
		return;
	if (former && (former->is_scheduled || former->has_pieces)) {
		former->follows_loss = true; /* it has gone, and the trace does not say when */
		schedule_removal(model, former);
	}
	struct trace_thread *thread = event_target(model, event);
	if (!thread || !model->pieces.has_switches)
		return;
	change_state(model, thread, unknown_outcome(), SCHED_RUNNABLE);
	thread->is_newborn = true;
}

/* It comes at the switch or during the wait, or else just after the wakeup. */
void schedule_blocked_reason(struct trace_model *model, const struct trace_event *event)
{
	struct trace_thread *thread = trace_threads_find(&model->threads, event->target);
	if (!thread || (thread->state == SCHED_RUNNING && event->tid != thread->tid))
		return;
	set_reason(thread, event);
	if (is_runnable(thread->state))
		forget_reason(model, thread);
}

static void end_given_state(struct trace_model *model, const struct trace_event *event,
			    struct trace_thread *thread)
{
	struct trace_thread waker = { .tid = event->target };
	lasting_name_set(&waker.name, event->target_name);
	struct outcome outcome = { .state = event->state,
				   .is_partial = event->is_partial,
				   .woken_by_interrupt = event->in_interrupt,
				   .detail = event->detail,
				   .waker = event->target != NO_ID ? &waker : NULL,
				   .cpu = event->cpu };
	pieces_end_state(&model->pieces, thread, model->now, &outcome);
	set_reason(thread, event);
	forget_reason(model, thread);
	buffer_release(&waker.name.text);
}

/* Between such states the thread is as one without scheduler events, so gaps stay gaps. */
void schedule_given_state(struct trace_model *model, const struct trace_event *event,
			  struct trace_thread *thread)
{
	bool begins = event->kind == TRACE_STATE_BEGIN;
	schedule_watch(model, thread);
	if (begins)
		pieces_cut(&model->pieces, thread, model->now);
	else if (thread->is_scheduled)
		end_given_state(model, event, thread);
	model->has_given_states = true;
	thread->is_scheduled = begins;
	thread->state = begins ? event->state : SCHED_UNKNOWN;
	thread->state_begin = model->now;
	thread->began_partial = begins && event->is_partial;
	thread->cpu = begins ? event->cpu : NO_ID;
}

static bool may_have_run_there(const struct trace_thread *thread, int64_t cpu)
{
	return thread && (thread->state != SCHED_RUNNING || thread->cpu == cpu);
}

/* Its state until the loss is kept, if the order of the stream still allows a piece to end there.
 */
static void end_before_loss(struct trace_model *model, struct trace_thread *thread, uint64_t since)
{
	if (!thread->state || thread->piece_begin > since || thread->follows_loss)
		return;
	struct outcome outcome = outcome_so_far(thread);
	outcome.is_partial = true;
	pieces_end_state(&model->pieces, thread, since, &outcome);
}

static void end_after_loss(struct trace_model *model, struct trace_thread *thread)
{
	struct outcome unknown = unknown_outcome();
	pieces_end_state(&model->pieces, thread, model->now, &unknown);
	markers_abandon(model, thread, true);
	thread->calls.count = 0;
	forget_reason(model, thread);
	if (thread->state == SCHED_RUNNING)
		change_state(model, thread, unknown, SCHED_UNKNOWN);
	thread->follows_loss = thread->is_scheduled;
	thread->is_newborn = false;
	thread->is_quiet_since_loss = true;
	holdback_release(&model->pieces.out);
}

/*
 * Each loss costs a piece of every waiting thread. When that outgrows the trace itself, a thread
 * that has done nothing since the last loss is unknown until its next event, in one piece.
 */
static bool stops_watching(struct trace_model *model, struct trace_thread *thread)
{
	enum { FREE_PIECES = 4096, EVENTS_FOR_A_PIECE = 4 };
	if (!thread->is_quiet_since_loss)
		return false;
	if (model->repeated_doubts < FREE_PIECES + model->event_count / EVENTS_FOR_A_PIECE) {
		model->repeated_doubts++;
		return false;
	}
	thread->state = SCHED_UNKNOWN;
	return true;
}

/* Any thread that no other CPU holds may have run during the loss. */
void schedule_loss(struct trace_model *model, int64_t cpu, uint64_t since)
{
	struct trace_thread **threads = model->threads.list.items;
	uint32_t *watched = model->watched.items;
	size_t count = model->watched.count, kept = 0;
	for (size_t i = 0; i < count && since >= model->pieces.out.latest_end; i++)
		if (may_have_run_there(threads[watched[i]], cpu))
			end_before_loss(model, threads[watched[i]], since);
	for (size_t i = 0; i < count; i++) {
		struct trace_thread *thread = threads[watched[i]];
		if (!thread || stops_watching(model, thread)) {
			model->is_watched.items[watched[i]] = false;
			continue;
		}
		watched[kept++] = watched[i];
		if (may_have_run_there(thread, cpu))
			end_after_loss(model, thread);
	}
	model->watched.count = kept;
}
