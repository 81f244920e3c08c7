/*
 * One track of a Chrome trace. Stacks go in, in order of time; a frame that consecutive stacks
 * share comes out as one slice, whose end event carries the exact samples and weight within it.
 */
#pragma once

#include "base/json_writer.h"
#include "os/output.h"
#include "output/table/stack_sums.h"

#define QUOTED(literal) TEXT("\"" literal "\"")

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
	struct text category;	       /* as a JSON string */
	ARRAY(struct open_slice) open; /* root first */
	uint64_t end;		       /* of the last sample */
	uint64_t reach;		       /* how far that sample may stretch to meet a wait */
	uint64_t weight, samples;      /* so far */
};

/* Opens an event, with its "ph", "pid" and "tid", for the caller to finish. */
ALWAYS_INLINE struct json_writer trace_start_event(struct exported_file *file,
						   const struct exported_track *track, char phase)
{
	output_written(file->output);
	struct json_writer json = { .out = &file->output->buffer, .needs_comma = file->has_events };
	json_raw(&json, NULL, TEXT("\n{"));
	json.needs_comma = false;
	json_raw(&json, "ph", (struct text){ (const char[]){ '"', phase, '"' }, 3 });
	json_signed(&json, "pid", track->pid);
	json_signed(&json, "tid", track->tid);
	file->has_events = true;
	return json;
}

/* In microseconds. */
ALWAYS_INLINE void trace_add_time(struct json_writer *json, const char *key, uint64_t nanoseconds)
{
	char *point = json_start_value(json, key, 2 * (size_t)NUMBER_MAX_SIZE);
	point = put_decimal(point, nanoseconds / 1000);
	json_end_value(json, put_decimal(point, 1000 + nanoseconds % 1000));
	*point = '.';
}

/* Closes "args", and the event. */
ALWAYS_INLINE void trace_end_event(struct json_writer *json)
{
	json_close(json, '}');
	json_close(json, '}');
}

/* Each takes names root first. A run ends at the sample's time and lasts about `period`. */
void track_add_run(struct exported_file *file, struct exported_track *track, const word_list *names,
		   const struct sample *sample, uint64_t period);
void track_add_wait(struct exported_file *file, struct exported_track *track,
		    const word_list *names, const struct sample *sample);

/* Ends the open slices and frees them. */
void track_finish(struct exported_file *file, struct exported_track *track);
