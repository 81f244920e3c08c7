#include "input/sink/waits.h"

#include "stream/record.h"

enum { MIN_THREADS_TO_SWEEP = 4096 };

/* So many clock samples of one weight in a row show a fixed period, and not counts that were read.
 */
enum { FIXED_PERIOD_RUN = 100 };

struct thread_key {
	int64_t tid, cpu;
};

struct waiting_thread {
	bool is_waiting, is_preempted, is_exiting;
	struct sample wait;
	frame_list stack;
};

enum sample_role { ROLE_UNKNOWN, ROLE_RUNNING, ROLE_CLOCK_TICK, ROLE_STARTS_WAIT, ROLE_WEIGHED };

struct waits {
	struct dictionary *dictionary;
	struct destination *destination;
	bool weighs; /* the segment's switch samples are waits */
	char *clock;
	struct memo roles;
	struct tuple_table keys;
	ARRAY(struct waiting_thread) threads; /* by key */
	size_t sweep_at;
	uint64_t short_period, short_period_run;
};

bool event_starts_wait(struct text event)
{
	return text_take_prefix(&event, "sched:sched_switch") &&
	       (!event.size || event.at[0] == ':' || event.at[0] == '/');
}

struct waits *waits_create(struct text meta_info, struct dictionary *dictionary,
			   struct destination *destination)
{
	struct waits *waits = NEW(struct waits);
	waits->dictionary = dictionary;
	waits->destination = destination;
	waits->sweep_at = MIN_THREADS_TO_SWEEP;
	waits_note_meta(waits, meta_info);
	return waits;
}

void waits_note_meta(struct waits *waits, struct text meta_info)
{
	free(waits->clock);
	waits->clock = NULL;
	memo_forget(&waits->roles);
	for (struct text key, value; record_next_field(&meta_info, &key, &value);) {
		if (text_is(key, "trace_offcpu"))
			waits->weighs = text_is(value, "true");
		if (text_is(key, "event_type") && !waits->clock && event_is_clock(value) &&
		    !text_starts_with(value, OFF_CPU_EVENT))
			waits->clock = text_copy(value);
	}
	if (!waits->clock)
		waits->clock = text_copy(TEXT(OFF_CPU_EVENT));
}

void waits_destroy(struct waits *waits)
{
	for (size_t i = 0; i < waits->threads.count; i++)
		free(waits->threads.items[i].stack.items);
	free(waits->threads.items);
	tuple_table_release(&waits->keys);
	memo_release(&waits->roles);
	free(waits->clock);
	free(waits);
}

static enum sample_role role_of(struct waits *waits, context_id id)
{
	uint32_t *role = memo_at(&waits->roles, waits->dictionary, id);
	if (*role)
		return *role;
	const struct context *context = context_of(waits->dictionary, id);
	struct text event = name_text(waits->dictionary, context->event);
	if (context->off_cpu)
		*role = ROLE_WEIGHED;
	else if (event_is_clock(event))
		*role = ROLE_CLOCK_TICK;
	else
		*role = waits->weighs && event_starts_wait(event) ? ROLE_STARTS_WAIT : ROLE_RUNNING;
	return *role;
}

static struct thread_key key_of(int64_t tid, int64_t cpu)
{
	return (struct thread_key){ tid, tid ? NO_ID : cpu };
}

static struct waiting_thread *find_thread(struct waits *waits, struct thread_key key)
{
	uint32_t id;
	if (!waits->threads.count || !tuple_table_find(&waits->keys, &key, sizeof(key), &id))
		return NULL;
	return &waits->threads.items[id];
}

/* Keeps only the waiting threads, so that a recording of many short ones stays small. */
static void sweep_threads(struct waits *waits)
{
	struct tuple_table old = waits->keys;
	waits->keys = (struct tuple_table){ 0 };
	for (size_t i = 0; i < old.count; i++) {
		struct waiting_thread thread = waits->threads.items[i];
		const struct thread_key *key = (const struct thread_key *)old.keys + i;
		/* An exiting thread is needed only until its last switch, which is moments away. */
		bool has_just_exited =
			thread.is_exiting && old.count - i < MIN_THREADS_TO_SWEEP / 4;
		if (thread.is_waiting || has_just_exited)
			waits->threads.items[tuple_table_intern(&waits->keys, key, sizeof(*key))] =
				thread;
		else
			free(thread.stack.items);
	}
	tuple_table_release(&old);
	waits->threads.count = waits->keys.count;
	waits->sweep_at = MAX(MIN_THREADS_TO_SWEEP, 2 * waits->threads.count);
}

static struct waiting_thread *add_thread(struct waits *waits, struct thread_key key)
{
	if (waits->threads.count >= waits->sweep_at)
		sweep_threads(waits);
	uint32_t id = tuple_table_intern(&waits->keys, &key, sizeof(key));
	ARRAY_EXTEND(waits->threads, (size_t)id + 1);
	return &waits->threads.items[id];
}

static void write_off_cpu(struct waits *waits, struct sample sample, bool is_preempted)
{
	struct context context = *context_of(waits->dictionary, sample.context);
	context.event = intern_name(waits->dictionary, text_of(waits->clock));
	context.off_cpu = true;
	context.preempted |= is_preempted;
	sample.context = intern_context(waits->dictionary, context);
	destination_sample(waits->destination, &sample);
}

static void write_wait(struct waits *waits, struct sample wait, uint64_t end, bool is_preempted)
{
	wait.weight = end - wait.time;
	wait.weight_squares = 0;
	write_off_cpu(waits, wait, is_preempted);
}

/* The thread is seen running. What arrives too late to tell leaves a newer wait alone. */
static void end_wait(struct waits *waits, struct waiting_thread *thread, uint64_t time)
{
	if (!thread || !thread->is_waiting || time < thread->wait.time)
		return;
	thread->is_waiting = false;
	write_wait(waits, thread->wait, time, thread->is_preempted);
}

static void start_wait(struct waits *waits, struct waiting_thread *thread,
		       const struct sample *sample)
{
	if (thread->is_waiting) {
		write_wait(waits, *sample, thread->wait.time, false);
	} else if (thread->is_exiting) {
		write_wait(waits, *sample, sample->time, false);
	} else {
		ARRAY_RESERVE(thread->stack, sample->depth);
		memcpy(thread->stack.items, sample->frames, sample->depth * sizeof(frame_id));
		thread->wait = *sample;
		thread->wait.frames = thread->stack.items;
		thread->is_waiting = true;
		thread->is_preempted = false;
	}
}

/* A perf.data's reader has raised such periods; text does not tell what was asked of the kernel. */
static void notice_short_period(struct waits *waits, uint64_t period)
{
	if (waits->short_period_run > FIXED_PERIOD_RUN)
		return;
	waits->short_period_run = period == waits->short_period ? waits->short_period_run + 1 : 1;
	waits->short_period = period;
}

void waits_add_sample(struct waits *waits, const struct sample *sample)
{
	if (context_of(waits->dictionary, sample->context)->kind == KIND_INTERVAL) {
		destination_sample(waits->destination, sample);
		return;
	}
	enum sample_role role = role_of(waits, sample->context);
	if (role == ROLE_WEIGHED) {
		write_off_cpu(waits, *sample, false);
		return;
	}
	if (role == ROLE_CLOCK_TICK && sample->weight < SHORTEST_CLOCK_PERIOD)
		notice_short_period(waits, sample->weight);
	if (waits->weighs && sample->time != NO_TIME) {
		const struct context *context = context_of(waits->dictionary, sample->context);
		struct thread_key key = key_of(context->tid, context->cpu);
		end_wait(waits, find_thread(waits, key), sample->time);
		if (role == ROLE_STARTS_WAIT && key.tid == -1) {
			/* The kernel has already taken the number of a thread that is exiting. */
			write_wait(waits, *sample, sample->time, false);
			return;
		}
		if (role == ROLE_STARTS_WAIT) {
			start_wait(waits, add_thread(waits, key), sample);
			return;
		}
	}
	destination_sample(waits->destination, sample);
}

void waits_add_switch(struct waits *waits, const struct context_switch *change)
{
	if (!waits->weighs)
		return;
	struct thread_key key = key_of(change->tid, change->cpu);
	bool exits = change->kind == SWITCH_EXIT;
	struct waiting_thread *thread = exits ? add_thread(waits, key) : find_thread(waits, key);
	if (!thread)
		return;
	if (exits || change->kind == SWITCH_IN) {
		end_wait(waits, thread, change->time);
		thread->is_exiting = exits;
	} else if (change->kind == SWITCH_PREEMPTED) {
		thread->is_preempted = true;
	}
}

void waits_end_all(struct waits *waits, uint64_t time)
{
	for (size_t i = 0; i < waits->threads.count; i++)
		end_wait(waits, &waits->threads.items[i], time);
	if (waits->short_period_run > FIXED_PERIOD_RUN && waits->short_period)
		warning("a clock's period is given as %" PRIu64
			" ns, which the kernel raises to %d, so its times are %.3g times too low; "
			"decode the perf.data instead",
			waits->short_period, SHORTEST_CLOCK_PERIOD,
			SHORTEST_CLOCK_PERIOD / (double)waits->short_period);
}

size_t waits_visit(struct waits *waits, struct keeper *keeper, id_rewriter *rewrite)
{
	for (size_t i = 0; i < waits->threads.count; i++) {
		struct waiting_thread *thread = &waits->threads.items[i];
		if (thread->is_waiting)
			rewrite(keeper, &thread->wait.context, thread->stack.items,
				thread->wait.depth);
	}
	return waits->threads.count;
}
