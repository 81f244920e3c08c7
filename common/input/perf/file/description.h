/* What a recording says about itself, in its feature sections or in the records that replace them.
 */
#pragma once

#include "input/perf/code/files.h"
#include "input/perf/file/events.h"

/* Zero it, and call files_init(). */
struct description {
	const char *input_name;
	bool is_simpleperf, is_pipe, is_compressed;
	bool says_trace_offcpu, follows_all_threads;
	int64_t written_at; /* the input file's modification time in seconds; 0 for a pipe */
	/* Empty when unknown. */
	struct text host_name, kernel_release, perf_version, architecture;
	struct text event_names;  /* the feature, which perf 4 pipes before the events themselves */
	struct text tracing_data; /* the tracepoints' formats */
	struct buffer meta_fields; /* lines for meta_info */
	struct events events;
	struct files files;
	struct arena arena; /* holds the features */
};

/* Whether description_add_feature() has a use for it. */
bool feature_is_wanted(uint64_t feature);
/* `content` must last as long as the description. False when it is malformed. */
bool description_add_feature(struct description *description, uint64_t feature,
			     struct text content);

/* Fails the program past the limits on events and their ids. */
void description_add_event(struct description *description, struct text attr, struct words ids);

/* Takes any record written by the recorder, not the kernel. False when it is malformed. */
bool description_add_record(struct description *description, const struct record *record);

/* Gives every event that is known so far its name. */
void description_name_events(struct description *description);

void description_release(struct description *description);
