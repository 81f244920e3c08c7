/* Works out who ended a wait, where the kernel did not say. */
#include "input/perf/own/intervals.h"

/* An estimate of a wakeup may be this much too early. */
#define ESTIMATE_ERROR (4 * MILLISECOND)
/* A thread that ran this lately may be the waker. Polling is less exact. */
#define JUST_NOW (MILLISECOND / 5)
#define JUST_NOW_WHEN_POLLED (8 * MILLISECOND)

void wakers_await(struct intervals *intervals, struct own_thread *thread, uint64_t address,
		  bool is_timed)
{
	thread->awaited = address;
	thread->await_time = intervals->now;
	thread->await_is_timed = is_timed;
	thread->signaller = 0;
}

static bool awaits(const struct own_thread *thread, const struct own_thread *signaller,
		   uint64_t address)
{
	return address && thread->awaited == address && thread->pid == signaller->pid &&
	       thread != signaller;
}

/* Where it may be another of the waiters that wakes, the last signal before the wakeup counts. */
void wakers_signal(struct intervals *intervals, const struct own_thread *signaller,
		   uint64_t address, bool wakes_all)
{
	size_t count = 0;
	for (size_t i = 0; i < intervals->living.count; i++)
		count += awaits(intervals->living.items[i], signaller, address);
	bool is_certain = (wakes_all || count == 1) && !intervals->is_polled;
	for (size_t i = 0; count && i < intervals->living.count; i++) {
		struct own_thread *thread = intervals->living.items[i];
		if (!awaits(thread, signaller, address))
			continue;
		thread->signaller = signaller->tid;
		if (is_certain || thread->woken_at)
			intervals_wake(intervals, thread, (struct waker){ 0 });
	}
}

void wakers_estimate(struct intervals *intervals, struct own_thread *thread)
{
	if (thread->state != SCHED_SLEEPING || thread->woken_at)
		return;
	if (!thread->awaited || thread->signaller) {
		intervals_wake(intervals, thread, (struct waker){ 0 });
		return;
	}
	thread->woken_at = MAX(intervals->now, 1);
	intervals->early_wakeups++;
}

void wakers_give_up(struct intervals *intervals)
{
	for (size_t i = 0; i < intervals->living.count; i++) {
		struct own_thread *thread = intervals->living.items[i];
		if (thread->woken_at && intervals->now - thread->woken_at > ESTIMATE_ERROR)
			intervals_wake(intervals, thread, (struct waker){ 0 });
	}
}

static uint64_t just_now(const struct intervals *self)
{
	return self->is_polled ? JUST_NOW_WHEN_POLLED : JUST_NOW;
}

/* How much more than usual a thread that is at work has worked during the wait. */
static double unusual_work(const struct intervals *self, const struct own_thread *other,
			   uint64_t wait)
{
	uint64_t open = other->state == SCHED_RUNNING ? self->now - other->interval_begin : 0;
	if (other->state != SCHED_RUNNING && self->now - other->last_ran > just_now(self))
		return 0;
	double usual = (double)other->running_time / (double)MAX(self->now - other->born, 1);
	return (double)MIN(other->burst + open, wait) * (1 - 0.9 * usual);
}

static struct waker guess_waker(const struct intervals *self, const struct own_thread *thread,
				bool only_own_process)
{
	/* It was joined, or waited for. */
	if (self->now - self->last_exit.time <= 5 * just_now(self) &&
	    self->last_exit.time > thread->state_begin &&
	    (!only_own_process || self->last_exit.pid == thread->pid))
		return (struct waker){ self->last_exit.tid, .is_inferred = true };
	struct waker waker = { 0 };
	double most = 0;
	for (size_t i = 0; i < self->living.count; i++) {
		const struct own_thread *other = self->living.items[i];
		if (other == thread || (only_own_process && other->pid != thread->pid))
			continue;
		double work = unusual_work(self, other, self->now - thread->state_begin);
		if (work > most)
			waker = (struct waker){ other->tid, .is_inferred = true };
		most = MAX(most, work);
	}
	return waker;
}

struct waker waker_of(struct intervals *intervals, const struct own_thread *thread)
{
	const struct kept_stack *snapshot = snapshot_of_wait(intervals, thread);
	if (thread->awaited && thread->signaller)
		return (struct waker){ thread->signaller };
	if (snapshot && (int32_t)snapshot->value)
		return (struct waker){ (int32_t)snapshot->value,
				       .is_inferred = snapshot != &thread->snapshot };
	if (thread->awaited && thread->await_is_timed)
		return (struct waker){ .is_interrupt = true, .is_inferred = true };
	if (thread->awaited || (snapshot && text_is(buffer_text(&snapshot->call), "futex")))
		return guess_waker(intervals, thread, true);
	if (snapshot &&
	    (text_is_among(buffer_text(&snapshot->waits_on), "pipe anon_inode:[eventfd]") ||
	     text_is_among(buffer_text(&snapshot->call), "wait4 waitid")))
		return guess_waker(intervals, thread, false);
	return (struct waker){ 0 };
}
