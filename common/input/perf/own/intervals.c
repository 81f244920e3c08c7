#include "input/perf/own/intervals.h"

/* How many periods' worth of samples a thread may have in hand. */
enum { MOST_CREDIT = 4 };

#define LONGEST_SWITCH (MILLISECOND / 20)

void intervals_advance(struct intervals *intervals, uint64_t time)
{
	intervals->now = MAX(intervals->now, time);
	if (intervals->early_wakeups)
		wakers_give_up(intervals);
}

struct own_thread *intervals_find(struct intervals *intervals, int32_t tid)
{
	uint32_t index;
	return tuple_table_find(&intervals->tids, &tid, sizeof(tid), &index)
		       ? intervals->by_tid.items[index]
		       : NULL;
}

struct own_thread *intervals_thread(struct intervals *intervals, int32_t pid, int32_t tid,
				    bool is_born)
{
	if (tid <= 0)
		return NULL;
	size_t index = tuple_table_intern(&intervals->tids, &tid, sizeof(tid));
	bool is_known = index < intervals->by_tid.count;
	ARRAY_EXTEND(intervals->by_tid, index + 1);
	if (intervals->by_tid.items[index] || (is_known && !is_born))
		return intervals->by_tid.items[index];
	threads_get(&intervals->machine->threads, pid,
		    tid); /* which has the limit on their number */
	struct own_thread *thread = intervals->by_tid.items[index] = NEW(struct own_thread);
	*thread =
		(struct own_thread){ .pid = pid, .tid = tid, .cpu = NO_ID, .born = intervals->now };
	ARRAY_PUSH(intervals->living, thread);
	return thread;
}

static struct text name_of(struct intervals *self, const struct own_thread *thread)
{
	const struct thread *known =
		threads_find(&self->machine->threads, thread->pid, thread->tid);
	return text_of(known && known->name ? known->name : "");
}

struct trace_event intervals_event(struct intervals *intervals, const struct own_thread *thread,
				   enum trace_event_kind kind)
{
	struct trace_event event = BLANK_TRACE_EVENT;
	event.kind = kind;
	event.time = intervals->now;
	event.tid = thread->tid;
	event.pid = thread->pid;
	event.thread_name = name_of(intervals, thread);
	return event;
}

static void begin_interval(struct intervals *self, struct own_thread *thread)
{
	thread->interval_begin = self->now;
	if (!thread->state)
		return;
	struct trace_event event = intervals_event(self, thread, TRACE_STATE_BEGIN);
	event.state = thread->state;
	trace_model_add(self->model, &event);
}

static void end_interval(struct intervals *self, struct own_thread *thread, struct waker waker,
			 bool is_partial)
{
	if (!thread->state)
		return;
	struct interval_detail detail = interval_detail(self, thread, waker);
	struct trace_event event = intervals_event(self, thread, TRACE_STATE_END);
	const struct own_thread *other = intervals_find(self, waker.tid);
	const struct own_thread exited = { .pid = self->last_exit.pid, .tid = self->last_exit.tid };
	other = !other && waker.tid && waker.tid == exited.tid ? &exited : other;
	event.state = thread->state;
	event.cpu = thread->state == SCHED_SLEEPING ? NO_ID : thread->cpu;
	event.is_partial = is_partial;
	event.in_interrupt = waker.is_interrupt;
	event.target = waker.tid ? waker.tid : NO_ID;
	event.target_name = other ? name_of(self, other) : TEXT("");
	event.detail = &detail;
	trace_model_add(self->model, &event);
	if (thread->state != SCHED_RUNNING)
		return;
	thread->running_time += self->now - thread->interval_begin;
	thread->burst += self->now - thread->interval_begin;
	thread->last_ran = self->now;
}

static void cut(struct intervals *self, struct own_thread *thread)
{
	end_interval(self, thread, (struct waker){ 0 }, false);
	begin_interval(self, thread);
}

static void forget(struct kept_stack *stack)
{
	stack->chain.size = 0;
}

/* The place of the same address, or else the oldest. */
static struct kept_stack *place_for_address(struct own_thread *thread, uint64_t address)
{
	struct kept_stack *oldest = thread->by_address;
	for (struct kept_stack *slot = oldest; slot < thread->by_address + AWAITED_SNAPSHOTS;
	     slot++) {
		if (slot->awaited == address)
			return slot;
		oldest = slot->time < oldest->time ? slot : oldest;
	}
	return oldest;
}

static void lend_snapshot(struct own_thread *thread, struct kept_stack *slot)
{
	struct kept_stack former = *slot;
	*slot = thread->snapshot;
	thread->snapshot = former;
	forget(&thread->snapshot);
	thread->woken_from = slot;
}

/* Keeps the snapshot of a wait that has ended for later ones that will have none. */
static void pass_snapshot_on(struct own_thread *thread, bool is_long)
{
	bool is_io = thread->snapshot.value & SNAPSHOT_IS_IO;
	if (is_long && !is_io && thread->short_snapshot.value & SNAPSHOT_IS_IO)
		forget(&thread->short_snapshot);
	if (thread->snapshot.awaited)
		lend_snapshot(thread, place_for_address(thread, thread->snapshot.awaited));
	else if (!is_long || is_io)
		lend_snapshot(thread, &thread->short_snapshot);
}

static void leave_wait(struct intervals *self, struct own_thread *thread)
{
	bool is_long = self->now - thread->state_begin >= (self->is_polled ? 3 : 1) * LONG_WAIT;
	thread->woken_from = snapshot_of_wait(self, thread);
	if (thread->snapshot.chain.size)
		pass_snapshot_on(thread, is_long);
	thread->burst = is_long ? 0 : thread->burst;
	self->early_wakeups -= thread->woken_at != 0;
	thread->awaited = thread->woken_at = 0;
	thread->signaller = 0;
}

/* A thread that runs on after it announced a wait did not have to wait there. */
static void enter_wait(struct intervals *self, struct own_thread *thread)
{
	forget(&thread->snapshot);
	if (self->now - thread->await_time > (self->is_polled ? 4 * LONG_WAIT : MILLISECOND))
		thread->awaited = 0;
}

static void change_state(struct intervals *self, struct own_thread *thread, enum sched_state state,
			 struct waker waker)
{
	bool was_waiting = thread->state == SCHED_SLEEPING;
	if (was_waiting && !waker.tid && !waker.is_interrupt)
		waker = waker_of(self, thread);
	end_interval(self, thread, waker, false);
	thread->woken_from = NULL;
	thread->is_arriving = false;
	if (was_waiting)
		leave_wait(self, thread);
	if (state == SCHED_SLEEPING)
		enter_wait(self, thread);
	if (thread->state != SCHED_SLEEPING)
		thread->core_holder.size = 0;
	if (thread->state == SCHED_PREEMPTED && thread->await_time <= thread->state_begin)
		thread->await_time += self->now - thread->state_begin;
	thread->state = state;
	thread->state_begin = self->now;
	begin_interval(self, thread);
}

/* The kernel counts the moment from a wakeup to the switch on a free core as the thread's own. */
static bool is_being_switched_in(const struct intervals *self, const struct own_thread *thread,
				 int64_t cpu)
{
	return !self->is_polled && thread->state == SCHED_RUNNABLE &&
	       self->now - thread->state_begin <= LONGEST_SWITCH &&
	       (uint64_t)cpu < self->cpus_left.count &&
	       self->cpus_left.items[cpu] <= thread->state_begin;
}

void intervals_switch(struct intervals *intervals, struct own_thread *thread,
		      enum sched_state state, int64_t cpu)
{
	if (state == SCHED_RUNNING && is_being_switched_in(intervals, thread, cpu)) {
		thread->state = SCHED_RUNNING;
		thread->is_arriving = true;
		thread->cpu = cpu;
	}
	if (state != SCHED_RUNNING && cpu != NO_ID) {
		ARRAY_EXTEND(intervals->cpus_left, (size_t)cpu + 1);
		intervals->cpus_left.items[cpu] = intervals->now;
	}
	if (thread->state != SCHED_RUNNING || thread->cpu == NO_ID)
		thread->cpu = cpu;
	change_state(intervals, thread, state, (struct waker){ 0 });
}

void intervals_wake(struct intervals *intervals, struct own_thread *thread, struct waker waker)
{
	if (thread->state == SCHED_SLEEPING)
		change_state(intervals, thread, SCHED_RUNNABLE, waker);
}

void intervals_lose_states(struct intervals *intervals)
{
	for (size_t i = 0; i < intervals->living.count; i++) {
		struct own_thread *thread = intervals->living.items[i];
		if (!thread->state)
			continue;
		if (thread->state == SCHED_SLEEPING)
			leave_wait(intervals, thread);
		struct trace_event event = intervals_event(intervals, thread, TRACE_STATE_END);
		event.is_partial = true;
		trace_model_add(intervals->model, &event);
		thread->state = SCHED_UNKNOWN;
	}
}

static void release_stack(struct kept_stack *stack)
{
	buffer_release(&stack->chain);
	buffer_release(&stack->call);
	buffer_release(&stack->waits_on);
}

static void release_thread(struct own_thread *thread)
{
	release_stack(&thread->sample);
	release_stack(&thread->fault);
	release_stack(&thread->snapshot);
	release_stack(&thread->short_snapshot);
	for (size_t i = 0; i < AWAITED_SNAPSHOTS; i++)
		release_stack(&thread->by_address[i]);
	buffer_release(&thread->core_holder);
	free(thread);
}

void intervals_exit(struct intervals *intervals, struct own_thread *thread)
{
	change_state(intervals, thread, SCHED_UNKNOWN, (struct waker){ 0 });
	struct trace_event event = BLANK_TRACE_EVENT;
	event.kind = TRACE_EXIT;
	event.time = intervals->now;
	event.target = thread->tid;
	trace_model_add(intervals->model, &event);
	intervals->by_tid
		.items[tuple_table_intern(&intervals->tids, &thread->tid, sizeof(thread->tid))] =
		NULL;
	intervals->last_exit.pid = thread->pid;
	intervals->last_exit.tid = thread->tid;
	intervals->last_exit.time = intervals->now;
	size_t index = 0;
	while (intervals->living.items[index] != thread)
		index++;
	intervals->living.items[index] = intervals->living.items[--intervals->living.count];
	release_thread(thread);
}

void intervals_add_event(struct intervals *intervals, struct own_thread *thread,
			 struct trace_event event)
{
	bool changes_markers = event.kind == TRACE_BEGIN || event.kind == TRACE_END;
	if (changes_markers)
		end_interval(intervals, thread, (struct waker){ 0 }, false);
	trace_model_add(intervals->model, &event);
	if (changes_markers)
		begin_interval(intervals, thread);
}

static void keep(const struct intervals *self, struct kept_stack *stack,
		 const struct sample_fields *fields)
{
	stack->chain.size = 0;
	buffer_add(&stack->chain,
		   (struct text){ fields->chain.at, fields->chain.count * sizeof(uint64_t) });
	stack->time = self->now;
	stack->ip = fields->ip;
	stack->cpu_mode = fields->cpu_mode;
}

/* Where its switches were lost, or came before the recording, a sample shows that it runs. */
static void see_running(struct intervals *self, struct own_thread *thread,
			const struct sample_fields *fields)
{
	if (thread->state != SCHED_RUNNING && !self->is_polled)
		intervals_switch(self, thread, SCHED_RUNNING, fields->origin.cpu);
	if (thread->state == SCHED_RUNNING) {
		thread->cpu = fields->origin.cpu;
		cut(self, thread);
	}
}

void intervals_add_sample(struct intervals *intervals, struct own_thread *thread,
			  const struct sample_fields *fields)
{
	int64_t period = (int64_t)MIN(fields->period, UINT32_MAX);
	keep(intervals, &thread->sample, fields);
	thread->sample.place = thread->next_place;
	thread->next_place = IN_USER;
	thread->credit = MIN(thread->credit + period, MOST_CREDIT * period);
	see_running(intervals, thread, fields);
}

void intervals_add_fault(struct intervals *intervals, struct own_thread *thread,
			 const struct sample_fields *fields)
{
	keep(intervals, &thread->fault, fields);
	thread->fault.place = IN_PAGE_FAULT;
	see_running(intervals, thread, fields);
}

void intervals_add_snapshot(struct intervals *intervals, struct own_thread *thread,
			    const struct sample_fields *fields, struct own_note note)
{
	/* It is still blocked, so the signal that seemed to wake it was not for this wait. */
	if (thread->state == SCHED_RUNNABLE && intervals->now - thread->state_begin >= MILLISECOND)
		change_state(intervals, thread, SCHED_SLEEPING, (struct waker){ 0 });
	struct text call = text_take_until(&note.text, '\0');
	bool is_futex = text_is(call, "futex"), is_present = thread->state == SCHED_SLEEPING;
	/* One that is not of the present wait was of a short one, which ended as it was taken. */
	if (!is_present && is_futex && !(int32_t)note.value)
		return;
	struct kept_stack *stack = is_present ? &thread->snapshot : &thread->short_snapshot;
	keep(intervals, stack, fields);
	if (is_present && (!is_futex || (int32_t)note.value))
		thread->awaited = 0;
	stack->value = note.value;
	stack->awaited = is_present ? thread->awaited : 0;
	stack->call.size = stack->waits_on.size = 0;
	buffer_add(&stack->call, call);
	buffer_add(&stack->waits_on, note.text);
}

void intervals_forget_stacks(struct own_thread *thread)
{
	forget(&thread->sample);
	forget(&thread->fault);
	forget(&thread->snapshot);
	forget(&thread->short_snapshot);
	for (size_t i = 0; i < AWAITED_SNAPSHOTS; i++)
		forget(&thread->by_address[i]);
}

void intervals_finish(struct intervals *intervals)
{
	for (size_t i = 0; i < intervals->living.count; i++) {
		struct own_thread *thread = intervals->living.items[i];
		struct waker owner = { thread->state == SCHED_SLEEPING &&
						       thread->snapshot.chain.size
					       ? (int32_t)thread->snapshot.value
					       : 0 };
		end_interval(intervals, thread, owner, true);
	}
	for (size_t i = 0; i < intervals->living.count; i++)
		release_thread(intervals->living.items[i]);
	tuple_table_release(&intervals->tids);
	free(intervals->by_tid.items);
	free(intervals->living.items);
	free(intervals->frames.items);
	free(intervals->cpus_left.items);
	buffer_release(&intervals->text);
}
