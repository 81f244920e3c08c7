/*
 * Estimates the switches of threads where perf events are refused. The kernel's counts say how long
 * a thread ran and waited for a core since the last look, but not when. A run is placed as late as
 * the thread's own messages allow, so that whatever woke it comes first.
 */
#include "base/number.h"
#include "os/clock.h"
#include "record/linux/proc.h"
#include "record/linux/watch.h"

#define SEARCH_PERIOD (200 * MILLISECOND)
/* The count of a thread that is running lags by up to a tick. */
#define LONGEST_TICK (10 * MILLISECOND)
#define LONGEST_NAME_PAUSE (2000 * MILLISECOND)
#define LEAST_DELAY (MILLISECOND / 20)

/* From one look to the next, this many arrivals on a core are more than preemption explains. */
enum { ARRIVALS_OF_SHORT_WAITS = 8 };

/* A thread that has been blocked this long gets only one look in IDLE_LOOKS, until it is seen. */
#define IDLE_TIME (500 * MILLISECOND)
enum { IDLE_LOOKS = 4 };
/* When one wakes, others often do, so for this long all get every look. */
#define ALERT_TIME (100 * MILLISECOND)

static void take_birth(struct watch *watch, struct fact fact)
{
	struct watched_thread *thread = watch_find(watch, fact.tid);
	if (!thread) {
		thread = watch_get(watch, fact.pid, fact.tid, fact.time);
		if (watch_read_counts(watch, thread, &thread->counts) && fact.kind == FACT_FORK)
			thread->counts = (struct run_counts){ 0 };
	}
	thread->name[0] = '\0';
	thread->next_name_check = 0;
	thread->last_sample = thread->announced = fact.time;
}

void polling_take_fact(struct watch *watch, struct fact *fact)
{
	if (fact->kind == FACT_FORK || fact->kind == FACT_EXEC) {
		take_birth(watch, *fact);
		return;
	}
	struct watched_thread *thread = watch_find(watch, fact->tid);
	if (!thread)
		return;
	if (!thread->first_sighting || fact->time < thread->first_sighting)
		thread->first_sighting = fact->time;
	if (fact->kind != FACT_STACK && (fact->kind != FACT_NOTE || fact->variant != OWN_IN_KERNEL))
		return;
	/* A sample comes at a tick, or long after if the thread was preempted there. */
	uint64_t time = fact->time;
	if (thread->whereabouts != THREAD_BLOCKED && thread->last_sample < thread->active_since)
		fact->time = thread->active_since + 1;
	if (fact->kind == FACT_STACK)
		thread->last_sample = time;
	thread->cpu = fact->cpu;
}

/* Returns whether it is running or runnable. */
static bool read_stat(struct watch *watch, struct watched_thread *thread)
{
	struct text stat =
		proc_read_again(&watch->text, &thread->stat_fd, thread->pid, thread->tid, "stat");
	uint64_t cpu;
	if (parse_decimal(proc_stat_field(stat, STAT_PROCESSOR), &cpu))
		thread->cpu = (int32_t)cpu;
	return text_is(proc_stat_field(stat, STAT_STATE), "R");
}

static void wake(struct watch *watch, struct watched_thread *thread, struct run_counts spent,
		 uint64_t now)
{
	uint64_t start = now - MIN(now, spent.running);
	if (thread->first_sighting)
		start = MIN(start, thread->first_sighting - 1);
	start = MAX(start, thread->since);
	uint64_t woken = MAX(thread->since, start - MIN(start, spent.delayed));
	if (start - woken >= LEAST_DELAY) {
		watch_add_note(watch, thread, OWN_WOKEN, woken, TEXT(""));
		watch_name_core_holder(watch, thread, woken, start);
	}
	watch_add_fact(watch, thread, FACT_SWITCH_IN, start);
	thread->whereabouts = THREAD_ON_CPU;
	thread->since = thread->active_since = start;
	thread->has_snapshot = false;
}

static void leave_for(struct watch *watch, struct watched_thread *thread, enum fact_kind kind,
		      uint64_t end)
{
	watch_add_fact(watch, thread, kind, thread->since);
	if (kind == FACT_PREEMPTED)
		watch_name_core_holder(watch, thread, thread->since, end);
	watch_add_fact(watch, thread, FACT_SWITCH_IN, end);
	thread->since = end;
}

/* Moves `since` past what the thread is known to have done. */
static void place(struct watch *watch, struct watched_thread *thread, struct run_counts spent,
		  uint64_t now)
{
	if (thread->whereabouts == THREAD_BLOCKED && thread->since + IDLE_TIME < now)
		watch->idle_woke_at = now;
	if (spent.delayed >= MILLISECOND || thread->cpu < 0)
		read_stat(watch, thread);
	if (thread->whereabouts == THREAD_BLOCKED)
		wake(watch, thread, spent, now);
	else if (spent.delayed >= LEAST_DELAY && thread->since < now)
		leave_for(watch, thread, FACT_PREEMPTED, MIN(now, thread->since + spent.delayed));
	if (spent.arrivals >= ARRIVALS_OF_SHORT_WAITS)
		watch_count_short_waits(thread, LONG_WAIT);
	uint64_t running = thread->unplaced_running + spent.running;
	uint64_t placed = MIN(running, now - MIN(now, thread->since));
	thread->since += placed;
	thread->unplaced_running = MIN(running - placed, LOOK_PERIOD);
	/* Once it has come back to a core its delay is counted, so the rest was short waits. */
	if (spent.arrivals && thread->since + LONGEST_TICK < watch->last_look)
		leave_for(watch, thread, FACT_SWITCH_OUT, watch->last_look);
}

/* A thread is mostly named soon after its birth, by itself or by its parent. */
static void check_name(struct watch *watch, struct watched_thread *thread, uint64_t now)
{
	if (now < thread->next_name_check)
		return;
	watch_check_name(watch, thread, MAX(thread->since, thread->announced));
	thread->next_name_check = now + MIN(now - MIN(now, thread->first_seen), LONGEST_NAME_PAUSE);
}

/* Its last messages may be later than the start of this look. */
static void end(struct watch *watch, struct watched_thread *thread)
{
	watch_add_fact(watch, thread, FACT_EXIT, clock_now());
	thread->has_ended = true;
}

static void poll_thread(struct watch *watch, struct watched_thread *thread, uint64_t now)
{
	struct run_counts counts, former = thread->counts;
	if (!watch_read_counts(watch, thread, &counts)) {
		end(watch, thread);
		return;
	}
	struct run_counts spent = { counts.running - former.running,
				    counts.delayed - former.delayed,
				    counts.arrivals - former.arrivals };
	thread->counts = counts;
	check_name(watch, thread, now);
	if (spent.running || spent.arrivals)
		place(watch, thread, spent, now);
	thread->first_sighting = 0;
	if (thread->whereabouts == THREAD_BLOCKED && thread->has_snapshot)
		return;
	enum call_state state = watch_examine(watch, thread, now);
	if (state == CALL_HIDDEN && !read_stat(watch, thread)) {
		bool is_gone = !watch->text.size ||
			       text_is(proc_stat_field(buffer_text(&watch->text), STAT_STATE), "Z");
		state = is_gone ? CALL_ENDED : CALL_BLOCKED;
		watch->was_refused |= !is_gone;
		thread->has_snapshot = true;
	}
	if (state == CALL_ENDED) {
		end(watch, thread);
	} else if (state == CALL_BLOCKED && thread->whereabouts != THREAD_BLOCKED) {
		watch_add_fact(watch, thread, FACT_SWITCH_OUT, thread->since);
		thread->whereabouts = THREAD_BLOCKED;
	}
}

/* The library announces most threads at once. This finds those of programs that lack it. */
static void search(struct watch *watch, uint64_t now)
{
	struct buffer children = { 0 };
	for (size_t i = 0; i < watch->threads.count; i++) {
		const struct watched_thread *thread = watch->threads.items[i];
		if (thread->pid != thread->tid || thread->has_ended ||
		    thread->since + SEARCH_PERIOD < now - LOOK_PERIOD)
			continue;
		watch_adopt(watch, thread->pid, now);
		struct text rest =
			proc_read(&children, proc_path(thread->pid, thread->pid, "children").text);
		for (uint64_t child; parse_decimal(text_take_word(&rest), &child);)
			if (!watch_find(watch, (int32_t)child))
				watch_adopt(watch, (int32_t)child, now);
	}
	buffer_release(&children);
}

void polling_look(struct watch *watch, uint64_t now)
{
	watch->look_count++;
	for (size_t i = 0; i < watch->threads.count; i++) {
		struct watched_thread *thread = watch->threads.items[i];
		bool is_idle = thread->whereabouts == THREAD_BLOCKED && thread->has_snapshot &&
			       !thread->first_sighting && thread->since + IDLE_TIME < now &&
			       watch->idle_woke_at + ALERT_TIME < now;
		if (!thread->has_ended &&
		    (!is_idle || watch->is_last_look || (watch->look_count + i) % IDLE_LOOKS == 0))
			poll_thread(watch, thread, now);
	}
	if (now < watch->next_search)
		return;
	search(watch, now);
	watch->next_search = now + SEARCH_PERIOD;
}
