/* What --info says about one segment. Empty when zeroed. */
#pragma once

#include "base/output.h"
#include "stream/memo.h"
#include "symbols/gaps.h"

struct tally {
	uint64_t samples, weight;
};

/* A thread under one name, in one event and state. Names are ids in the summary's own table. */
struct activity {
	int64_t pid, tid;
	uint32_t thread_name, event;
	uint64_t off_cpu;
};

struct summary {
	bool follows_another;
	struct buffer facts;
	uint64_t samples;

	struct string_table names;
	struct tuple_table activities;
	ARRAY(struct tally) tallies; /* by activity */
	struct memo activity_of_context;
};

void summary_add_fact(struct summary *summary, struct text title, struct text value);
/* Takes facts from `meta_info:`, `span:` and `lost_situation:`. */
void summary_add_record(struct summary *summary, struct text record);
void summary_add_sample(struct summary *summary, const struct dictionary *dictionary,
			const struct sample *sample);

void summary_print(const struct summary *summary, struct gap_counter *gaps, struct output *output);
/* Frees everything, ready for the next segment. */
void summary_clear(struct summary *summary);
