/* A trace's states, markers and counters in Chrome trace JSON, in a form that sp-decode reads. */
#pragma once

#include "output/export/track_list.h"

/* Set `tracks`, and zero the rest. */
struct trace_records {
	struct track_list *tracks;
	ARRAY(struct held_slices) held; /* by track */
	uint64_t async_ids;
	struct buffer tail;
};

void trace_records_add_interval(struct trace_records *records, const struct sample *interval);
void trace_records_add_timed(struct trace_records *records, const struct sample *record);
/* Before the track list's. */
void trace_records_end_segment(struct trace_records *records);
void trace_records_release(struct trace_records *records);

/* Whether an interval's state and the markers say all that its stack does. */
bool stack_is_implied(const struct dictionary *dictionary, const struct sample *interval);
