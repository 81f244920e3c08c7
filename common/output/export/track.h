/*
 * One track of a Chrome trace. Stacks go in, in order of time; a frame that consecutive stacks
 * share comes out as one slice, whose end event carries the exact samples and weight within it.
 */
#pragma once

#include "os/output.h"
#include "output/table/stack_sums.h"

struct exported_file {
	struct output *output;
	struct string_table names; /* of slices, as JSON strings */
	bool has_events;
};

struct open_slice {
	uint32_t name;
	uint64_t weight_before, samples_before, self_weight;
};

struct exported_track {
	int64_t pid, tid;
	const char *category;
	ARRAY(struct open_slice) open; /* root first */
	uint64_t end;		       /* of the last sample */
	uint64_t reach;		       /* how far that sample may stretch to meet a wait */
	uint64_t weight, samples;      /* so far */
};

/* Writes `{"ph":"PHASE","pid":…,"tid":…`, for the caller to finish. */
struct buffer *trace_start_event(struct exported_file *file, const struct exported_track *track,
				 char phase);

/* Writes `member` and a time in microseconds. */
void trace_add_time(struct buffer *out, const char *member, uint64_t nanoseconds);

/* Each takes names root first. A run ends at the sample's time and lasts about `period`. */
void track_add_run(struct exported_file *file, struct exported_track *track, const word_list *names,
		   const struct sample *sample, uint64_t period);
void track_add_wait(struct exported_file *file, struct exported_track *track,
		    const word_list *names, const struct sample *sample);

/* Ends the open slices and frees them. */
void track_finish(struct exported_file *file, struct exported_track *track);
