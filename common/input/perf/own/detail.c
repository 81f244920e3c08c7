/* Chooses the stack and the fields of an interval. */
#include "input/perf/own/intervals.h"
#include "stream/fields.h"
#include "stream/timed.h"
#include "symbols/finder.h"

/* For how long a snapshot of a short wait stands for other waits, and for the work between them. */
#define SNAPSHOT_LENDS_TO_WAITS (100 * MILLISECOND)
#define SNAPSHOT_LENDS_TO_WORK (12 * MILLISECOND)
#define LONGEST_BORROWING_WAIT (4 * LONG_WAIT)
#define FAULT_LENDS (2 * MILLISECOND)
/* Up to this long, waiting for a core between reads of a disk is part of their cost. */
#define LONGEST_DELAY_OF_IO (5 * MILLISECOND)

enum leaf { LEAF_NONE, LEAF_CALL, LEAF_FUTEX, LEAF_PAGE_FAULT, LEAF_KERNEL, LEAF_NOT_SAMPLED };

struct choice {
	const struct kept_stack *stack; /* or NULL */
	const struct kept_stack *call;	/* the snapshot that says what it waits on, or NULL */
	enum leaf leaf;
	bool is_borrowed;
};

static const struct kept_stack *if_recent(const struct intervals *self,
					  const struct kept_stack *stack, uint64_t age)
{
	return stack->chain.size && self->now - stack->time <= age ? stack : NULL;
}

const struct kept_stack *snapshot_of_wait(const struct intervals *intervals,
					  const struct own_thread *thread)
{
	if (thread->snapshot.chain.size)
		return &thread->snapshot;
	for (size_t i = 0; thread->awaited && i < AWAITED_SNAPSHOTS; i++)
		if (thread->by_address[i].awaited == thread->awaited &&
		    thread->by_address[i].chain.size)
			return &thread->by_address[i];
	if (thread->awaited || intervals->now - thread->state_begin >= LONGEST_BORROWING_WAIT)
		return NULL;
	return if_recent(intervals, &thread->short_snapshot, SNAPSHOT_LENDS_TO_WAITS);
}

static struct choice choose_for_wait(const struct intervals *self, const struct own_thread *thread)
{
	const struct kept_stack *snapshot = snapshot_of_wait(self, thread);
	if (!snapshot)
		return (struct choice){ .leaf = thread->awaited ? LEAF_FUTEX : LEAF_NONE };
	return (struct choice){ snapshot, snapshot, LEAF_CALL, snapshot != &thread->snapshot };
}

static struct choice choose_for_delay(const struct intervals *self, const struct own_thread *thread)
{
	const struct kept_stack *recent =
		if_recent(self, &thread->short_snapshot, SNAPSHOT_LENDS_TO_WORK);
	const struct kept_stack *wait =
		thread->state == SCHED_RUNNABLE ? thread->woken_from : recent;
	if (wait && wait->value & SNAPSHOT_IS_IO &&
	    self->now - thread->state_begin <= LONGEST_DELAY_OF_IO)
		return (struct choice){ wait, wait, LEAF_NONE, thread->state == SCHED_PREEMPTED };
	if (thread->state == SCHED_RUNNABLE)
		return (struct choice){ wait };
	return (struct choice){ &thread->sample, .is_borrowed = thread->sample.chain.size };
}

/* Where the thread was in its own code when it entered the kernel. */
static uint64_t user_ip(const struct kept_stack *stack)
{
	struct words chain = { stack->chain.bytes, stack->chain.size / sizeof(uint64_t) };
	for (size_t i = 1; i < chain.count; i++)
		if (word_at(chain, i - 1) == PERF_CONTEXT_USER)
			return word_at(chain, i);
	return 0;
}

static struct choice choose_sample(const struct intervals *self, const struct own_thread *thread)
{
	const struct kept_stack *sample = &thread->sample;
	const struct kept_stack *call =
		if_recent(self, &thread->short_snapshot, SNAPSHOT_LENDS_TO_WAITS);
	if (!sample->chain.size)
		return (struct choice){ .leaf = LEAF_NOT_SAMPLED };
	if (call && user_ip(sample) == call->ip)
		return (struct choice){ sample, call, sample->place ? LEAF_CALL : LEAF_NONE };
	return (struct choice){ sample, .leaf = sample->place == IN_PAGE_FAULT ? LEAF_PAGE_FAULT
						: sample->place == IN_KERNEL   ? LEAF_KERNEL
									       : LEAF_NONE };
}

/*
 * Each sample stands for one period. Without kernel samples, the running time that is left over was
 * the kernel's, and goes to the latest sign of why the thread was there.
 */
static struct choice choose_for_run(const struct intervals *self, struct own_thread *thread)
{
	uint64_t length = self->now - thread->interval_begin;
	if (thread->is_arriving)
		return (struct choice){ thread->woken_from, NULL, LEAF_KERNEL, thread->woken_from };
	if (!self->lacks_kernel_samples)
		return choose_sample(self, thread);
	if (thread->credit > 0 && (uint64_t)thread->credit >= length / 2) {
		thread->credit -= (int64_t)length;
		return choose_sample(self, thread);
	}
	const struct kept_stack *fault = if_recent(self, &thread->fault, FAULT_LENDS);
	const struct kept_stack *call =
		if_recent(self, &thread->short_snapshot, SNAPSHOT_LENDS_TO_WORK);
	if (fault)
		return (struct choice){ fault, NULL, LEAF_PAGE_FAULT, true };
	if (call && call->value & SNAPSHOT_IS_IO)
		return (struct choice){ call, call, LEAF_CALL, true };
	return (struct choice){ &thread->sample, NULL, LEAF_KERNEL, thread->sample.chain.size };
}

static void add_leaf(struct intervals *self, struct choice choice)
{
	struct buffer *name = &self->text;
	name->size = 0;
	if (choice.leaf == LEAF_CALL && choice.call->call.size)
		buffer_printf(name, "sys_%.*s", TEXT_ARG(buffer_text(&choice.call->call)));
	else
		buffer_add(name, choice.leaf == LEAF_FUTEX	   ? TEXT("sys_futex")
				 : choice.leaf == LEAF_KERNEL	   ? TEXT("[kernel]")
				 : choice.leaf == LEAF_NOT_SAMPLED ? TEXT(NOT_SAMPLED)
								   : TEXT("page_fault"));
	struct frame frame = { .symbol = intern_foreign_name(self->dictionary, buffer_text(name)) };
	if (choice.leaf != LEAF_NOT_SAMPLED)
		frame.file = intern_name(self->dictionary, TEXT(KERNEL_PATH));
	ARRAY_PUSH(self->frames, intern_frame(self->dictionary, frame));
}

static void add_frames(struct intervals *self, const struct own_thread *owner,
		       const struct kept_stack *stack)
{
	struct sample_fields fields = { .cpu_mode = stack->cpu_mode,
					.has_ip = true,
					.ip = stack->ip,
					.chain = { stack->chain.bytes,
						   stack->chain.size / sizeof(uint64_t) } };
	struct call_chain chain;
	call_chain_of(&fields, false, &chain);
	struct thread *thread = threads_get(&self->machine->threads, owner->pid, owner->tid);
	struct sample sample = { .time = stack->time };
	stack_cache_name(self->stacks, &chain, thread, thread->space, &sample);
	for (uint32_t i = 0; i < sample.depth; i++)
		ARRAY_PUSH(self->frames, sample.frames[i]);
}

static fields_id with_text(struct intervals *self, fields_id fields, key_id key, struct text value)
{
	return value.size ? fields_append(self->dictionary, fields, key,
					  intern_foreign_name(self->dictionary, value))
			  : fields;
}

static fields_id with_owner(struct intervals *self, fields_id fields, int32_t pid, int32_t tid)
{
	char digits[NUMBER_MAX_SIZE];
	const struct thread *owner = threads_find(&self->machine->threads, pid, tid);
	fields = with_text(self, fields, KEY_OWNER,
			   text_of(owner && owner->name ? owner->name : ""));
	return with_text(self, fields, KEY_OWNER_TID,
			 text_between(digits, put_signed(digits, tid)));
}

static fields_id with_inferred(struct intervals *self, fields_id fields, bool waker, bool stack)
{
	self->text.size = 0;
	buffer_add(&self->text, waker ? TEXT(" waker") : TEXT(""));
	buffer_add(&self->text, stack ? TEXT(" stack") : TEXT(""));
	buffer_add(&self->text, self->is_polled ? TEXT(" state") : TEXT(""));
	return with_text(self, fields, KEY_INFERRED, text_trim(buffer_text(&self->text)));
}

static fields_id fields_of(struct intervals *self, const struct own_thread *thread,
			   struct choice choice, struct waker waker)
{
	fields_id fields = 0;
	bool is_waiting = thread->state == SCHED_SLEEPING;
	if (choice.call && choice.call->value & SNAPSHOT_IS_IO)
		fields = with_text(self, fields, KEY_IOWAIT, TEXT("true"));
	if (choice.call && is_waiting && (int32_t)choice.call->value)
		fields = with_owner(self, fields, thread->pid, (int32_t)choice.call->value);
	if (choice.call && (is_waiting || choice.call->value & SNAPSHOT_IS_IO))
		fields = with_text(self, fields, KEY_WAITS_ON, buffer_text(&choice.call->waits_on));
	else if (thread->state == SCHED_RUNNABLE || thread->state == SCHED_PREEMPTED)
		fields = with_text(self, fields, KEY_WAITS_ON, buffer_text(&thread->core_holder));
	bool is_guessed = choice.stack && choice.stack->value & SNAPSHOT_IS_GUESSED;
	return with_inferred(self, fields, waker.is_inferred, choice.is_borrowed || is_guessed);
}

struct interval_detail interval_detail(struct intervals *intervals, struct own_thread *thread,
				       struct waker waker)
{
	if (thread->interval_begin == intervals->now)
		return (struct interval_detail){ 0 };
	struct choice choice = thread->state == SCHED_RUNNING ? choose_for_run(intervals, thread)
			       : thread->state == SCHED_SLEEPING
				       ? choose_for_wait(intervals, thread)
				       : choose_for_delay(intervals, thread);
	intervals->frames.count = 0;
	if (choice.leaf)
		add_leaf(intervals, choice);
	if (choice.stack && choice.stack->chain.size)
		add_frames(intervals, thread, choice.stack);
	return (struct interval_detail){ intervals->frames.items, (uint32_t)intervals->frames.count,
					 fields_of(intervals, thread, choice, waker) };
}
