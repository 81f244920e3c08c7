/* A trace's states, markers, counters, jobs and frames in Chrome trace JSON, as sp-decode reads it.
 */
#pragma once

#include "output/export/track_list.h"

/* Set `tracks`, and zero the rest. */
struct trace_records {
	struct track_list *tracks;
	ARRAY(struct held_slices) held; /* by track */
	uint64_t async_ids;
	struct buffer tail;	 /* an event from its category on, with "args" left open */
	struct json_writer args; /* into `tail` */
};

void trace_records_add_interval(struct trace_records *records, const struct sample *interval);
void trace_records_add_timed(struct trace_records *records, const struct sample *record);
/* It ignores any record but `frame:`. */
void trace_records_add_frame(struct trace_records *records, struct text record);
/* Before the track list's. */
void trace_records_end_segment(struct trace_records *records);
void trace_records_release(struct trace_records *records);

/* Whether an interval's state and the markers say all that its stack does. */
bool stack_is_implied(const struct dictionary *dictionary, const struct sample *interval);
