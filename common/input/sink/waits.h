/*
 * Weighs off-CPU samples. A sample of sched:sched_switch starts a wait, which lasts until its
 * thread's next switch-in or sample. Given moments in time order, samples leave in the order in
 * which they end:
 *
 *	in:   A waits at 10,  B runs at 20,  A is switched in at 50,  A runs at 60
 *	out:                  B at 20,       A at 10 for 40,          A at 60
 */
#pragma once

#include "hold/keeper.h"
#include "input/sink/destination.h"

/* The name of waits in a recording that has no clock event. */
#define OFF_CPU_EVENT "offcpu-time"

/* "sched:sched_switch", with or without perf's modifiers. */
bool event_starts_wait(struct text event);

/* For the segment that this `meta_info:` starts. Both pointers are borrowed. */
struct waits *waits_create(struct text meta_info, struct dictionary *dictionary,
			   struct destination *destination);
/* Takes the clock, and whether to weigh, from another `meta_info:`. */
void waits_note_meta(struct waits *waits, struct text meta_info);
void waits_destroy(struct waits *waits);

void waits_add_sample(struct waits *waits, const struct sample *sample);
void waits_add_switch(struct waits *waits, const struct context_switch *change);
/* Ends those that are still going on, and warns of a clock's period that cannot be true. */
void waits_end_all(struct waits *waits, uint64_t time);

/* As a struct id_holder does. */
size_t waits_visit(struct waits *waits, struct keeper *keeper, id_rewriter *rewrite);
