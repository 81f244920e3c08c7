/* What ordering deals in: a sample or a context switch, and its place in time. */
#pragma once

#include "input/sink/sink.h"

struct sink_moment {
	uint64_t time; /* for a sample, its end; NO_TIME comes last */
	bool is_switch;
	union {
		struct sample sample;
		struct context_switch change;
	};
};

static inline struct sink_moment moment_of_sample(const struct dictionary *dictionary,
						  const struct sample *sample)
{
	uint64_t time = sample->time == NO_TIME ? NO_TIME : sample_end(dictionary, sample);
	return (struct sink_moment){ .time = time, .sample = *sample };
}

static inline struct sink_moment moment_of_switch(struct context_switch change)
{
	return (struct sink_moment){ .time = change.time, .is_switch = true, .change = change };
}
