/* One sample, as every filter sees it. Its ids belong to a dictionary. */
#pragma once

#include "stream/dictionary.h"

#define NO_TIME UINT64_MAX
#define TRACE_CLOCK "trace-clock"

/* In ns. Linux samples cpu-clock and task-clock no more often, whatever it is asked. */
enum { SHORTEST_CLOCK_PERIOD = 10000 };

struct sample {
	uint64_t time;	 /* ns, or NO_TIME; for an off-CPU sample, when the wait began */
	uint64_t weight; /* the total of those it stands for; off CPU, the wait in ns */
	uint64_t count;	 /* how many it stands for: 1, but for merged samples and pieces of one */
	union {
		uint128 weight_squares; /* 0 means the default; see sample_weight_squares() */
		uint64_t self;		/* of a marker: its ns outside the markers in it */
		uint64_t queued;	/* of a job: ns from its submission to its start */
		double value;		/* of a counter */
	};
	context_id context;
	uint32_t depth;		/* 1 to LIMIT_STACK_DEPTH */
	const frame_id *frames; /* leaf first; borrowed from whoever produced the sample */
};

/* For a stack being built or edited. */
typedef ARRAY(frame_id) frame_list;

/* The sum of the squared weights of the samples it stands for. */
static inline uint128 sample_weight_squares(const struct sample *sample)
{
	uint128 square = (uint128)sample->weight * sample->weight;
	if (sample->weight_squares)
		return sample->weight_squares;
	return sample->count > 1 ? square / sample->count : square;
}

/* Whether it covers `weight` ns from its time, and so can be clipped and divided. */
static inline bool context_lasts(const struct context *context)
{
	return context->off_cpu || context->kind != KIND_SAMPLED;
}

/* When a sample that has a time ends. Streams are in this order. */
static inline uint64_t sample_end(const struct dictionary *dictionary, const struct sample *sample)
{
	bool lasts = context_lasts(context_of(dictionary, sample->context));
	return lasts ? checked_add(sample->time, sample->weight) : sample->time;
}

/* Whether the event's weights are nanoseconds: cpu-clock, task-clock:u, trace-clock, wall. */
bool event_is_clock(struct text event);
