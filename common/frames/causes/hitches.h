/*
 * Finds the slow slices of a stream, and what made each slow.
 *
 *	hitches = hitches_create(view, &settings);
 *	hitches_add_sample() and hitches_add_item(), for everything in the stream
 *	if (!hitches_problem(hitches))
 *		hitches_finish(hitches), and then read its public members
 */
#pragma once

/* Only the report still reads this. slow_frames.h replaces it. */
#define hitches_create report_hitches_create
#define hitches_destroy report_hitches_destroy
#define hitches_add_sample report_hitches_add_sample
#define hitches_add_item report_hitches_add_item
#define hitches_problem report_hitches_problem
#define hitches_finish report_hitches_finish
#define cause_thread report_cause_thread
#define cause_via report_cause_via
#define cause_manner report_cause_manner

#include "frames/causes/ledger.h"
#include "frames/causes/parties.h"
#include "frames/causes/suspects.h"

struct hitch_settings {
	bool has_budget; /* else it is twice the median */
	uint64_t budget;
	uint64_t causes; /* at most, for each slow slice; with 0 none are sought */
	struct arguments by, where;
	bool shortens;
};

struct hitches {
	struct hitch_settings settings;
	struct slice_times times;
	struct suspects suspects;
	struct parties parties;

	ARRAY(uint64_t) lengths; /* of the whole slices, rising */
	uint64_t budget, slow_count;
	/* By slice, the chief one first. A slow slice that has none has one of NO_SUSPECT. */
	charge_list causes;

	struct ledger *ledger;
	ARRAY(struct pattern *) conditions;
	bool has_other_events;
};

struct hitches *hitches_create(struct stream_view *view, const struct hitch_settings *settings);
void hitches_destroy(struct hitches *hitches);

void hitches_add_sample(struct hitches *hitches, const struct sample *sample);
void hitches_add_item(struct hitches *hitches, const struct stream_item *item);

/* At the end of the input: why it cannot be explained, and what to run instead; or NULL. */
const char *hitches_problem(const struct hitches *hitches);
void hitches_finish(struct hitches *hitches);

/* The length that this share of the whole slices do not exceed. */
uint64_t hitches_percentile(const struct hitches *hitches, unsigned percent);
/* Whole slices a second, over the time from each segment's first to its last. */
double hitches_rate(const struct hitches *hitches);

/* The cause's culprit, or without blame its thread; its `via`; and how it took time, in words. */
struct text cause_thread(const struct hitches *hitches, const struct charge *cause);
struct text cause_via(const struct hitches *hitches, const struct charge *cause);
const char *cause_manner(const struct hitches *hitches, const struct charge *cause);
