/*
 * Holds a segment's intervals, and gives them back in the order of their beginnings. In that order
 * each thread's present, and who will end it, are known together, so blame needs no history.
 */
#pragma once

#include "hold/keeper.h"
#include "stream/sample.h"

enum { NOWHERE = UINT32_MAX };

enum doing { DOES_RUN, DOES_QUEUE, DOES_WAIT, DOES_UNKNOWN };

/* What blame asks of an interval. Threads and CPUs go by their `place`. */
struct traits {
	uint32_t thread;
	uint32_t link; /* the CPU that it holds or queues for, or its waker; or NOWHERE */
	kept_id name, sched;
	uint32_t cpu; /* as a place, or NOWHERE */
	uint8_t doing;
	bool off_cpu, preempted;
	bool is_passenger; /* no interval, and handed on as it is, at its end */
};

struct held_interval {
	struct traits traits;
	uint64_t begin, end;
	kept_id context; /* of a waiter's or a passenger's, or else 0 */
	ARRAY(kept_id) stack;
	struct sample passenger; /* without its ids */
};

struct place {
	int64_t number, is_cpu;
};

/* Start with schedule_init(). */
struct schedule {
	struct keeper keeper;
	struct tuple_table places;
	ARRAY(bool) has_intervals; /* by place */
	bool has_scheduler, has_wakers;

	struct sorter *sorter;
	struct memo by_context; /* several numbers each, which hold its traits */
	struct buffer packed;
};

void schedule_init(struct schedule *schedule, struct dictionary *dictionary);
void schedule_release(struct schedule *schedule);

/* The place of the sample's thread. */
uint32_t schedule_thread(struct schedule *schedule, const struct sample *sample);
void schedule_add_interval(struct schedule *schedule, const struct sample *sample, bool is_waiter);
void schedule_add_passenger(struct schedule *schedule, const struct sample *sample);

/* False at the end. It reuses next->stack. A passenger's `begin` is its end. */
bool schedule_next(struct schedule *schedule, struct held_interval *next);

static inline int64_t place_number(const struct schedule *schedule, uint32_t place)
{
	return place == NOWHERE ? NO_ID
				: ((const struct place *)schedule->places.keys)[place].number;
}
