#include "frames/path/sweep.h"

#include "base/limits.h"
#include "base/merge_heap.h"
#include "frames/path/verdict.h"

/* A thread or a CPU. */
struct seat {
	struct held_interval now; /* a thread's latest */
	struct seat *holder;	  /* the thread that last ran on a CPU */
	struct seat *watchers;	  /* waiters whose chains broke off here */
	uint64_t visit;

	/* Of a waiter's open stretch. */
	ARRAY(const struct held_interval *) chain;
	uint64_t since, serial;
	struct seat *next_watcher, **link_to_watcher;
	uint64_t *trouble;
	bool is_due; /* to open one */
};

struct sweep {
	struct schedule *schedule;
	struct verdicts verdicts;
	struct sweep_troubles *troubles;
	struct seat *seats;   /* by place */
	merge_heap deadlines; /* the rank is a stretch's serial number */
	ARRAY(struct seat *) due;
	uint64_t time, serial;
};

static void watch(struct seat *waiter, struct seat *watched)
{
	waiter->next_watcher = watched->watchers;
	if (waiter->next_watcher)
		waiter->next_watcher->link_to_watcher = &waiter->next_watcher;
	waiter->link_to_watcher = &watched->watchers;
	watched->watchers = waiter;
}

static void stop_watching(struct seat *waiter)
{
	if (!waiter->link_to_watcher)
		return;
	*waiter->link_to_watcher = waiter->next_watcher;
	if (waiter->next_watcher)
		waiter->next_watcher->link_to_watcher = waiter->link_to_watcher;
	waiter->link_to_watcher = NULL;
}

/* The thread that an interval waits for, if that has an interval now. */
static struct seat *awaited_by(const struct sweep *sweep, const struct traits *traits)
{
	struct seat *seat = &sweep->seats[traits->link];
	if (traits->doing == DOES_QUEUE) {
		seat = seat->holder;
		if (!seat || seat->now.traits.doing != DOES_RUN ||
		    seat->now.traits.link != traits->link)
			return NULL;
	}
	return seat->now.end > sweep->time ? seat : NULL;
}

static void break_off(struct sweep *sweep, struct seat *waiter, const struct traits *last)
{
	watch(waiter, &sweep->seats[last->link]);
	if (last->doing != DOES_WAIT || sweep->schedule->has_intervals.items[last->link])
		return;
	if (!sweep->troubles->absent)
		sweep->troubles->first_absent_tid = place_number(sweep->schedule, last->link);
	waiter->trouble = &sweep->troubles->absent;
}

static void open_stretch(struct sweep *sweep, struct seat *waiter)
{
	waiter->since = sweep->time;
	waiter->serial = ++sweep->serial;
	waiter->trouble = NULL;
	uint64_t deadline = waiter->now.end;
	size_t depth = waiter->now.stack.count;
	for (struct seat *seat = waiter;;) {
		const struct traits *traits = &seat->now.traits;
		seat->visit = sweep->serial;
		ARRAY_PUSH(waiter->chain, &seat->now);
		if (traits->doing == DOES_RUN || traits->link == NOWHERE)
			break;
		seat = awaited_by(sweep, traits);
		if (!seat) {
			break_off(sweep, waiter, traits);
			break;
		}
		deadline = MIN(deadline, seat->now.end);
		/* Lost events can make two threads seem to wait for each other. */
		if (seat->now.traits.doing == DOES_UNKNOWN || seat->visit == sweep->serial)
			break;
		depth += seat->now.stack.count + 1;
		if (waiter->chain.count > LIMIT_BLAME_HOPS || depth > LIMIT_STACK_DEPTH) {
			waiter->trouble = &sweep->troubles->cut;
			break;
		}
	}
	merge_heap_add(&sweep->deadlines, (struct merge_head){ deadline, waiter->serial,
							       (size_t)(waiter - sweep->seats) });
}

static void make_due(struct sweep *sweep, struct seat *waiter)
{
	if (!waiter->is_due)
		ARRAY_PUSH(sweep->due, waiter);
	waiter->is_due = true;
}

static void close_stretch(struct sweep *sweep, struct seat *waiter)
{
	emit_verdict(&sweep->verdicts, waiter->chain.items, waiter->chain.count,
		     (struct span){ waiter->since, sweep->time });
	if (waiter->trouble)
		*waiter->trouble += sweep->time - waiter->since;
	stop_watching(waiter);
	waiter->chain.count = 0;
	waiter->serial = 0;
	make_due(sweep, waiter);
}

/* Every interval that begins now is seated. */
static void open_due_stretches(struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->due.count; i++) {
		struct seat *waiter = sweep->due.items[i];
		waiter->is_due = false;
		if (waiter->now.context && waiter->now.end > sweep->time)
			open_stretch(sweep, waiter);
	}
	sweep->due.count = 0;
}

/* Closes the stretches that end by then. Those that follow them at that time are left due. */
static void advance(struct sweep *sweep, uint64_t time)
{
	merge_heap *deadlines = &sweep->deadlines;
	while (sweep->time < time) {
		open_due_stretches(sweep);
		sweep->time = deadlines->count ? MIN(deadlines->items[0].time, time) : time;
		while (deadlines->count && deadlines->items[0].time == sweep->time) {
			struct merge_head head = deadlines->items[0];
			merge_heap_remove_first(deadlines);
			if (sweep->seats[head.source].serial == head.rank)
				close_stretch(sweep, &sweep->seats[head.source]);
		}
	}
}

static void alert_watchers(struct sweep *sweep, struct seat *seat)
{
	while (seat->watchers)
		close_stretch(sweep, seat->watchers);
}

/* `next` gets the thread's last interval in exchange, for its memory. */
static void seat_interval(struct sweep *sweep, struct held_interval *next)
{
	struct seat *thread = &sweep->seats[next->traits.thread];
	if (thread->now.end > next->begin)
		fail("two intervals of thread %" PRId64 " overlap at %" PRIu64
		     " ns; give each trace "
		     "a segment of its own, and do not merge them",
		     place_number(sweep->schedule, next->traits.thread), next->begin);
	alert_watchers(sweep, thread);
	if (next->traits.doing == DOES_RUN && next->traits.link != NOWHERE) {
		alert_watchers(sweep, &sweep->seats[next->traits.link]);
		sweep->seats[next->traits.link].holder = thread;
	}
	struct held_interval last = thread->now;
	thread->now = *next;
	next->stack = last.stack;
	if (thread->now.context)
		make_due(sweep, thread);
}

void sweep_schedule(struct schedule *schedule, struct stage *stage, struct sweep_troubles *troubles)
{
	size_t places = schedule->places.count;
	struct sweep sweep = { schedule,
			       { .stage = stage, .schedule = schedule },
			       troubles,
			       .seats = allocate(places + 1, sizeof(struct seat)) };
	struct held_interval next = { 0 };
	while (schedule_next(schedule, &next)) {
		advance(&sweep, next.begin);
		if (next.traits.is_passenger)
			emit_passenger(&sweep.verdicts, &next);
		else
			seat_interval(&sweep, &next);
	}
	advance(&sweep, UINT64_MAX);

	for (size_t i = 0; i < places; i++) {
		free(sweep.seats[i].now.stack.items);
		free(sweep.seats[i].chain.items);
	}
	free(next.stack.items);
	free(sweep.seats);
	free(sweep.deadlines.items);
	free(sweep.due.items);
	verdicts_release(&sweep.verdicts);
}
