#include "record/linux/watch.h"

#include "base/number.h"
#include "os/clock.h"
#include "record/linux/proc.h"

/* A thread with endless short waits gets a snapshot each SNAPSHOT_PRICE, after a burst of them. */
#define SNAPSHOT_PRICE (32 * MILLISECOND)
#define SNAPSHOT_CREDIT (16 * SNAPSHOT_PRICE)
#define LEAST_RUN_DELAY (MILLISECOND / 20)
#define LONG_RUN_DELAY (3 * MILLISECOND)
#define FURTHEST_REPEAT (30 * MILLISECOND)

enum { MOST_RETRIES = 2, MOST_READS = 8 };

struct watched_thread *watch_find(struct watch *watch, int32_t tid)
{
	uint32_t index;
	if (!tuple_table_find(&watch->tids, &tid, sizeof(tid), &index))
		return NULL;
	struct watched_thread *thread = watch->by_tid.items[index];
	return thread && !thread->has_ended ? thread : NULL;
}

struct watched_thread *watch_get(struct watch *watch, int32_t pid, int32_t tid, uint64_t now)
{
	struct watched_thread *thread = watch_find(watch, tid);
	if (thread)
		return thread;
	thread = NEW(struct watched_thread);
	*thread = (struct watched_thread){ .pid = pid,
					   .tid = tid,
					   .since = now,
					   .first_seen = now,
					   .cpu = -1,
					   .whereabouts =
						   watch->polls ? THREAD_BLOCKED : THREAD_ON_CPU };
	size_t index = tuple_table_intern(&watch->tids, &tid, sizeof(tid));
	ARRAY_EXTEND(watch->by_tid, index + 1);
	watch->by_tid.items[index] = thread;
	ARRAY_PUSH(watch->threads, thread);
	return thread;
}

static void forget_ended(struct watch *watch)
{
	size_t kept = 0;
	for (size_t i = 0; i < watch->threads.count; i++) {
		struct watched_thread *thread = watch->threads.items[i];
		if (!thread->has_ended) {
			watch->threads.items[kept++] = thread;
			continue;
		}
		size_t index = tuple_table_intern(&watch->tids, &thread->tid, sizeof(thread->tid));
		if (watch->by_tid.items[index] == thread)
			watch->by_tid.items[index] = NULL;
		proc_close(thread->syscall_fd);
		proc_close(thread->schedstat_fd);
		proc_close(thread->stat_fd);
		free(thread);
	}
	watch->threads.count = kept;
}

void watch_release(struct watch *watch)
{
	for (size_t i = 0; i < watch->threads.count; i++)
		watch->threads.items[i]->has_ended = true;
	forget_ended(watch);
	tuple_table_release(&watch->tids);
	free(watch->by_tid.items);
	free(watch->threads.items);
	free(watch->ids.items);
	snapshots_release(&watch->snapshots);
	neighbours_release(&watch->neighbours);
	buffer_release(&watch->text);
}

bool watch_has_process(const struct watch *watch, int32_t pid)
{
	for (size_t i = 0; i < watch->threads.count; i++)
		if (watch->threads.items[i]->pid == pid && !watch->threads.items[i]->has_ended)
			return true;
	return false;
}

static struct fact fact_of(const struct watched_thread *thread, enum fact_kind kind, uint64_t time)
{
	return (struct fact){ .time = time,
			      .pid = thread->pid,
			      .tid = thread->tid,
			      .cpu = thread->cpu,
			      .kind = (uint8_t)kind };
}

void watch_add_fact(struct watch *watch, const struct watched_thread *thread, enum fact_kind kind,
		    uint64_t time)
{
	facts_add(watch->facts, fact_of(thread, kind, time), TEXT(""));
}

void watch_add_note(struct watch *watch, const struct watched_thread *thread,
		    enum own_note_kind kind, uint64_t time, struct text text)
{
	facts_add_note(watch->facts, fact_of(thread, FACT_NOTE, time), kind, text);
}

void watch_check_name(struct watch *watch, struct watched_thread *thread, uint64_t time)
{
	struct text name =
		proc_read(&watch->text, proc_path(thread->pid, thread->tid, "comm").text);
	name.size = MIN(name.size, sizeof(thread->name) - 1);
	if (!name.size || text_is(name, thread->name))
		return;
	*put_text(thread->name, name) = '\0';
	facts_add(watch->facts, fact_of(thread, FACT_NAME, time), name);
}

bool watch_read_counts(struct watch *watch, struct watched_thread *thread,
		       struct run_counts *counts)
{
	struct text line = proc_read_again(&watch->text, &thread->schedstat_fd, thread->pid,
					   thread->tid, "schedstat");
	return parse_decimal(text_take_word(&line), &counts->running) &&
	       parse_decimal(text_take_word(&line), &counts->delayed) &&
	       parse_decimal(text_take_word(&line), &counts->arrivals);
}

void watch_adopt(struct watch *watch, int32_t pid, uint64_t now)
{
	inspect_ids(proc_path(pid, pid, "..").text, &watch->ids);
	for (size_t i = 0; i < watch->ids.count; i++) {
		int32_t tid = watch->ids.items[i];
		if (watch_find(watch, tid))
			continue;
		struct watched_thread *thread = watch_get(watch, pid, tid, now);
		struct text stat = proc_read(&watch->text, proc_path(pid, tid, "stat").text);
		struct text state = proc_stat_field(stat, STAT_STATE);
		thread->has_ended = !state.size || text_is_among(state, "Z X");
		if (thread->has_ended)
			continue;
		bool is_running = text_is(state, "R");
		thread->whereabouts = is_running ? THREAD_ON_CPU : THREAD_BLOCKED;
		watch_check_name(watch, thread, now);
		watch_read_counts(watch, thread, &thread->counts);
		watch_add_fact(watch, thread, is_running ? FACT_SWITCH_IN : FACT_SWITCH_OUT, now);
	}
}

static bool is_long_wait(const struct watched_thread *thread, uint64_t now)
{
	return thread->whereabouts == THREAD_BLOCKED && now >= thread->since + LONG_WAIT;
}

static bool can_afford_snapshot(const struct watched_thread *thread, uint64_t now)
{
	return thread->snapshots_paid_until < now + SNAPSHOT_CREDIT;
}

static void pay(struct watched_thread *thread, uint64_t price, uint64_t now)
{
	thread->snapshots_paid_until = MAX(thread->snapshots_paid_until, now) + price;
}

/* A thread with short waits is soon in the next. */
static enum call_state read_call(struct watch *watch, struct watched_thread *thread,
				 struct blocked_call *call, uint64_t now)
{
	bool insists = thread->short_waits >= LONG_WAIT && !is_long_wait(thread, now) &&
		       can_afford_snapshot(thread, now);
	enum call_state state = CALL_RUNNING;
	for (unsigned tries = 0; tries < (insists ? MOST_READS : 1) && state == CALL_RUNNING;
	     tries++) {
		if (tries % 2) /* it may need our core to get there */
			clock_sleep(MILLISECOND / 50);
		state = snapshot_read_call(&watch->snapshots, &thread->syscall_fd, call);
	}
	if (insists && state == CALL_RUNNING)
		pay(thread, SNAPSHOT_PRICE / 2, now);
	return state;
}

/* The short waits that led to a snapshot of a disk's were most likely for that disk too. */
static void repeat_at_start(struct watch *watch, const struct watched_thread *thread, size_t offset,
			    uint64_t now)
{
	const struct fact *taken = facts_next(watch->facts, &offset);
	if (!taken || !(taken->value & SNAPSHOT_IS_IO) || !thread->short_waits_begin)
		return;
	struct fact earlier = *taken;
	earlier.time = MAX(thread->short_waits_begin, now - FURTHEST_REPEAT);
	watch->text.size = 0;
	buffer_add(&watch->text, fact_text(taken));
	facts_add(watch->facts, earlier, buffer_text(&watch->text));
}

enum call_state watch_examine(struct watch *watch, struct watched_thread *thread, uint64_t now)
{
	struct blocked_call call = { .pid = thread->pid, .tid = thread->tid };
	enum call_state state = read_call(watch, thread, &call, now);
	bool is_long = is_long_wait(thread, now);
	if (state != CALL_BLOCKED || !(is_long || can_afford_snapshot(thread, now)))
		return state;
	size_t offset = watch->facts->size;
	snapshot_take(&watch->snapshots, &call, watch->facts);
	repeat_at_start(watch, thread, offset, now);
	thread->has_snapshot = watch->polls || is_long;
	thread->seen_blocked = call.time;
	thread->short_waits = thread->short_waits_begin = 0;
	if (!is_long)
		pay(thread, SNAPSHOT_PRICE, now);
	return state;
}

void watch_count_short_waits(struct watched_thread *thread, uint64_t length)
{
	if (!thread->short_waits_begin)
		thread->short_waits_begin = thread->since;
	thread->short_waits += length;
}

static bool is_recorded(const void *watch, int32_t pid)
{
	return watch_has_process(watch, pid);
}

void watch_name_core_holder(struct watch *watch, const struct watched_thread *thread,
			    uint64_t begin, uint64_t end)
{
	if (end < begin + LONG_RUN_DELAY)
		return;
	struct text name = neighbours_busiest(&watch->neighbours, is_recorded, watch);
	if (name.size)
		watch_add_note(watch, thread, OWN_CORE_HOLDER, end - 1, name);
}

static void switch_in(struct watch *watch, struct watched_thread *thread, uint64_t time)
{
	uint64_t length = time - MIN(time, thread->since);
	thread->arrivals++;
	if (thread->whereabouts == THREAD_PREEMPTED || thread->is_woken) {
		thread->preempted += length;
		watch_name_core_holder(watch, thread, thread->since, time);
	} else if (is_long_wait(thread, time)) {
		thread->wait_begin = MAX(thread->since, thread->seen_blocked);
		thread->wait_end = time;
		thread->short_waits_begin = 0;
	}
	if (thread->whereabouts == THREAD_BLOCKED && length < LONG_WAIT)
		watch_count_short_waits(thread, length);
}

static void take_waking(struct watch *watch, struct fact fact)
{
	struct watched_thread *target = watch_find(watch, (int32_t)fact.value);
	if (!target || target->whereabouts != THREAD_BLOCKED || target->is_woken)
		return;
	if (!is_long_wait(target, fact.time))
		watch_count_short_waits(target, fact.time - MIN(fact.time, target->since));
	target->is_woken = true;
	target->since = fact.time;
}

static void take_fact(struct watch *watch, struct fact fact)
{
	if (fact.kind == FACT_NOTE && fact.variant == OWN_WAKING)
		take_waking(watch, fact);
	bool is_birth = fact.kind == FACT_FORK || fact.kind == FACT_EXEC;
	struct watched_thread *thread = is_birth ? watch_get(watch, fact.pid, fact.tid, fact.time)
						 : watch_find(watch, fact.tid);
	if (!thread)
		return;
	thread->has_ended = fact.kind == FACT_EXIT;
	if (fact.kind == FACT_SWITCH_IN)
		switch_in(watch, thread, fact.time);
	if (fact.kind < FACT_SWITCH_IN || fact.kind > FACT_FORK)
		return;
	thread->whereabouts = fact.kind == FACT_SWITCH_IN    ? THREAD_ON_CPU
			      : fact.kind == FACT_SWITCH_OUT ? THREAD_BLOCKED
							     : THREAD_PREEMPTED;
	thread->since = fact.time;
	thread->has_snapshot = thread->is_woken = false;
}

/*
 * In switch records, a woken thread that waits for a core looks asleep. The kernel adds up such
 * delays, with the time preempted, which we know.
 */
static void read_run_delay(struct watch *watch, struct watched_thread *thread)
{
	struct run_counts counts;
	if (watch_read_counts(watch, thread, &counts)) {
		/* They may hold a delay that we have yet to see the switches of. */
		if (counts.arrivals > thread->counts.arrivals + thread->arrivals &&
		    thread->retries++ < MOST_RETRIES)
			return;
		uint64_t delay = counts.delayed -
				 MIN(counts.delayed, thread->counts.delayed + thread->preempted);
		delay = MIN(delay,
			    thread->wait_end - MIN(thread->wait_end, thread->wait_begin + 1));
		if (delay >= LEAST_RUN_DELAY) {
			watch_add_note(watch, thread, OWN_WOKEN, thread->wait_end - delay,
				       TEXT(""));
			watch_name_core_holder(watch, thread, thread->wait_end - delay,
					       thread->wait_end);
		}
		thread->counts = counts;
	}
	thread->preempted = thread->arrivals = thread->wait_end = thread->retries = 0;
}

static void look_at(struct watch *watch, struct watched_thread *thread, uint64_t now)
{
	bool is_long = is_long_wait(thread, now);
	bool is_due =
		thread->whereabouts == THREAD_BLOCKED && !thread->has_snapshot &&
		!thread->is_woken &&
		(is_long || (thread->short_waits >= LONG_WAIT && can_afford_snapshot(thread, now)));
	if (is_due && watch_examine(watch, thread, now) == CALL_HIDDEN) {
		thread->has_snapshot = true;
		thread->short_waits = 0;
		watch->was_refused |= watch_read_counts(watch, thread, &(struct run_counts){ 0 });
	}
	/* The delay that is read during a wait is what the next reading is compared with. */
	if (thread->wait_end || (is_due && is_long))
		read_run_delay(watch, thread);
}

void watch_take_facts(struct watch *watch, size_t new_facts)
{
	size_t end = watch->facts->size;
	while (new_facts < end) {
		struct fact *fact = facts_next(watch->facts, &new_facts);
		if (watch->polls)
			polling_take_fact(watch, fact);
		else
			take_fact(watch, *fact);
	}
}

void watch_look(struct watch *watch, uint64_t now)
{
	if (watch->polls)
		polling_look(watch, now);
	for (size_t i = 0; !watch->polls && i < watch->threads.count; i++)
		if (!watch->threads.items[i]->has_ended)
			look_at(watch, watch->threads.items[i], now);
	forget_ended(watch);
	neighbours_follow(&watch->neighbours, now);
	watch->last_look = now;
}
