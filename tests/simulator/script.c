#include "script.h"

#include <stdio.h>

enum { NS_PER_US = 1000, WAKE_LATENCY = 20, LONGEST_TEXT = 200 };

struct scripted_event {
	struct sim_event event;
	uint64_t serial;
	char text[LONGEST_TEXT];
	int *counter, step;
};

static const struct sim_task idle = { .name = "swapper" };

static struct scripted_event *add(struct script *script, struct sim_event event, uint64_t time,
				  unsigned cpu)
{
	event.time = time * NS_PER_US;
	event.cpu = cpu;
	ARRAY_PUSH(script->events, (struct scripted_event){ event, script->serial++ });
	return &script->events.items[script->events.count - 1];
}

static struct scripted_event *add_own(struct script *script, struct actor *actor,
				      struct sim_event event)
{
	event.task = &actor->task;
	return add(script, event, actor->now++, actor->cpu);
}

void actor_emit(struct script *script, struct actor *actor, struct sim_event event)
{
	add_own(script, actor, event);
}

static void switch_in(struct script *script, struct actor *actor)
{
	add(script,
	    (struct sim_event){ SIM_SWITCH, .task = &idle, .target = &actor->task, .state = "R" },
	    actor->now++, actor->cpu);
}

void actor_block(struct script *script, struct actor *actor, const char *state)
{
	add_own(script, actor, (struct sim_event){ SIM_SWITCH, .target = &idle, .state = state });
}

void actor_create(struct script *script, struct actor *actor, struct sim_task task, uint64_t now)
{
	*actor = (struct actor){ task, script->cpus++, now };
	switch_in(script, actor);
	actor_block(script, actor, "S");
}

void actor_wake(struct script *script, struct actor *actor, struct actor *waker, uint64_t time)
{
	struct sim_event event = { SIM_WAKING, .in_interrupt = !waker, .task = &idle,
				   .target = &actor->task };
	if (waker) {
		time = waker->now;
		add_own(script, waker, event);
	} else {
		add(script, event, time, actor->cpu);
	}
	if (time < actor->now)
		fail("%s is woken while it runs", actor->task.name);
	actor->now = time + WAKE_LATENCY;
	switch_in(script, actor);
}

void actor_read(struct script *script, struct actor *actor, uint64_t length)
{
	actor_block(script, actor, "D");
	uint64_t done = actor->now + length;
	actor_wake(script, actor, NULL, done);
	add(script,
	    (struct sim_event){ SIM_BLOCKED_REASON, .task = &idle, .target = &actor->task,
				.text = "folio_wait_bit_common", .is_iowait = true },
	    done + 1, actor->cpu);
}

static struct scripted_event *print(struct script *script, struct actor *actor, char letter,
				    const char *fields)
{
	struct scripted_event *added = add_own(script, actor, (struct sim_event){ SIM_PRINT });
	snprintf(added->text, sizeof(added->text), "%c|%" PRId64 "%s%.160s", letter,
		 actor->task.pid, *fields ? "|" : "", fields);
	return added;
}

void actor_begin(struct script *script, struct actor *actor, const char *format, ...)
{
	char name[LONGEST_TEXT];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	print(script, actor, 'B', name);
}

void actor_end(struct script *script, struct actor *actor)
{
	print(script, actor, 'E', "");
}

void actor_work(struct script *script, struct actor *actor, const char *marker, uint64_t length)
{
	print(script, actor, 'B', marker);
	actor->now += length;
	actor_end(script, actor);
}

void actor_count(struct script *script, struct actor *actor, const char *name, int *counter,
		 int step)
{
	struct scripted_event *added = print(script, actor, 'C', name);
	added->counter = counter;
	added->step = step;
}

static int compare_events(const void *first, const void *second)
{
	const struct scripted_event *a = first, *b = second;
	return a->event.time != b->event.time ? COMPARE(a->event.time, b->event.time)
					      : COMPARE(a->serial, b->serial);
}

void script_flush(struct script *script, uint64_t time)
{
	ARRAY_SORT(script->events, compare_events);
	struct scripted_event *events = script->events.items;
	size_t done = 0;
	for (; done < script->events.count && events[done].event.time / NS_PER_US < time; done++) {
		struct scripted_event *next = &events[done];
		size_t size = strlen(next->text);
		if (next->counter) {
			*next->counter = next->step ? *next->counter + next->step : !*next->counter;
			snprintf(next->text + size, sizeof(next->text) - size, "|%d",
				 *next->counter);
		}
		if (size)
			next->event.text = next->text;
		script->format->event(script->writer, &next->event);
	}
	script->events.count -= done;
	if (done)
		memmove(events, events + done, script->events.count * sizeof(*events));
}
