/* One stream of a comparison: each row's amount, as the mean over the stream's runs. */
#pragma once

#include "output/diff/estimate.h"
#include "output/table/aggregate/scale.h"
#include "output/table/aggregate/slice_spread.h"

struct side_settings {
	struct grouping_settings grouping;
	bool has_runs; /* each segment is one; otherwise the whole stream is */
	bool per_slice;
	int figure; /* of the slices: SPREAD_MEAN, ... */
};

struct side_event {
	uint64_t runs, last_run;	     /* that recorded it, and the number of the latest */
	double weight;			     /* in all runs */
	bool has_kernel_code, has_user_code; /* at the leaf of a running thread */
};

/* Set `name`, `settings` and `scale`, and zero the rest. */
struct side {
	const char *name;
	const struct side_settings *settings;
	struct scale scale;

	struct grouping *grouping; /* names the rows; its sums are those of the current run */
	struct slice_spread *spread;
	ARRAY(struct estimate) estimates; /* by row */
	ARRAY(uint32_t) used; /* the rows of this run, so that a run costs no more than those */
	ARRAY(bool) is_used;
	ARRAY(uint128) squares;		 /* by row, under --inclusive */
	struct string_table event_names; /* also those that have no sample */
	ARRAY(struct side_event) events; /* by id in event_names */
	ARRAY(uint32_t) event_ids;	 /* by the grouping's value */
	struct memo modes;
	uint64_t runs, empty_runs;
	uint64_t segments, duration; /* after side_finish(); the duration is 0 when unknown */
};

void side_start(struct side *side, struct stream_view *view);
void side_take(struct side *side, const struct stream_item *item);
void side_take_sample(struct side *side, const struct sample *sample);
void side_finish(struct side *side);
void side_release(struct side *side);

static inline struct side_event *side_event(const struct side *side, value_id event)
{
	return &side->events.items[side->event_ids.items[event]];
}

/* Whether amounts are percent of the whole, rather than per frame or slice. */
static inline bool side_gives_shares(const struct side *side)
{
	return !side->scale.kind && !side->settings->per_slice;
}

/* Whether this event's amounts are milliseconds. */
static inline bool side_gives_time(const struct side *side, value_id event)
{
	return !side_gives_shares(side) && scale_gives_time(&side->scale, side->grouping, event);
}
