/* Writes a stretch of a waiter's time as the sample that says whose it was. */
#pragma once

#include "frames/path/schedule.h"
#include "stream/stage.h"

/* Set `stage` and `schedule`, and zero the rest. */
struct verdicts {
	struct stage *stage;
	struct schedule *schedule;
	frame_list stack;
	struct memo waits_for, preempted_by; /* joints, by the name of the thread */
	struct memo tids;		     /* as names, by place */
	struct buffer text;
};

/* `chain` has the waiter's interval first, and the culprit's last. */
void emit_verdict(struct verdicts *verdicts, const struct held_interval *const *chain,
		  size_t length, struct span stretch);
/* A sample of another event becomes its thread's own; a timed record stays as it is. */
void emit_passenger(struct verdicts *verdicts, const struct held_interval *held);
void verdicts_release(struct verdicts *verdicts);
