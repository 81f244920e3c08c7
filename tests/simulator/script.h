/*
 * Threads that follow a script. Each has a CPU and a clock of its own, so a whole frame can be
 * written at once; the events are put in time order afterwards. Times are in microseconds.
 */
#pragma once

#include "simulator.h"

struct actor {
	struct sim_task task;
	unsigned cpu;
	uint64_t now;
};

/* Set the first two, and zero the rest. */
struct script {
	const struct sim_writer *format;
	void *writer;
	ARRAY(struct scripted_event) events;
	uint64_t serial;
	unsigned cpus;
};

/* Gives it the next CPU, on which it runs for a moment. */
void actor_create(struct script *script, struct actor *actor, struct sim_task task, uint64_t now);

/* `waker` is NULL for an interrupt, which comes at `time`. The thread runs a little later. */
void actor_wake(struct script *script, struct actor *actor, struct actor *waker, uint64_t time);
/* Waits for a disk this long. */
void actor_read(struct script *script, struct actor *actor, uint64_t length);
/* In the state S or D. */
void actor_block(struct script *script, struct actor *actor, const char *state);
/* Any other event, which takes a microsecond. */
void actor_emit(struct script *script, struct actor *actor, struct sim_event event);

void actor_begin(struct script *script, struct actor *actor, const char *format, ...)
	PRINTF_LIKE(3);
void actor_end(struct script *script, struct actor *actor);
/* Runs inside a marker. */
void actor_work(struct script *script, struct actor *actor, const char *marker, uint64_t length);
/* Adds `step` to the counter when its turn comes, and writes the sum; 0 toggles it instead. */
void actor_count(struct script *script, struct actor *actor, const char *name, int *counter,
		 int step);

/* Writes the events before this time. None may be added before it afterwards. */
void script_flush(struct script *script, uint64_t time);
