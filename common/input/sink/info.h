/* What --info says about one segment. Empty when zeroed. */
#pragma once

#include "os/output.h"
#include "stream/coverage.h"
#include "stream/memo.h"
#include "symbols/gaps.h"

struct info_tally {
	uint64_t samples, weight;
};

/* A thread under one name, in one event and state. Names are ids in the summary's own table. */
struct thread_activity {
	int64_t pid, tid;
	uint32_t thread_name, event;
	uint32_t sched; /* of an interval */
	uint8_t is_interval, off_cpu, state_unknown, zero;
};

/* Events or packets that the reader skipped. */
struct unread {
	uint32_t name;
	uint64_t count;
};

struct info {
	bool follows_another;
	struct buffer facts; /* see info_next_fact() */
	uint64_t samples, lost, markers, counter_values, jobs;
	bool has_span;
	struct span span;
	struct coverage coverage;

	struct string_table names;
	struct tuple_table activities;
	ARRAY(struct info_tally) tallies; /* by activity */
	struct memo activity_of_context;
	struct string_table unread_names;
	ARRAY(struct unread) unread; /* by name, until info_sort_unread() */
};

void info_add_fact(struct info *info, struct text title, struct text value);
/* Takes facts from `meta_info:`, `span:` and `lost_situation:`. */
void info_add_record(struct info *info, struct text record);
void info_add_sample(struct info *info, const struct dictionary *dictionary,
		     const struct sample *sample);

void info_add_unread(struct info *info, struct text name, uint64_t count);
/* Puts the most frequent first. Nothing may be added afterwards. */
void info_sort_unread(struct info *info);

/* Iterates: start with `*rest` as the text of `facts`. False after the last. */
bool info_next_fact(struct text *rest, struct text *title, struct text *value);

struct info_row {
	struct thread_activity activity;
	struct info_tally tally;
	size_t arrival;
};

typedef ARRAY(struct info_row) info_rows;

/* Sums by event and state, or by thread and name; most samples first. Free the items. */
info_rows info_events(const struct info *info);
info_rows info_threads(const struct info *info);

/* The ns of the span in which the thread neither ran nor waited; false when that is not known. */
bool info_unaccounted(struct info *info, const struct thread_activity *thread,
		      uint64_t *unaccounted);

void info_print(struct info *info, struct gap_counter *gaps, struct output *output);
/* The segments are the objects of one array, which info_end_json() closes. */
void info_print_json(struct info *info, struct gap_counter *gaps, struct output *output);
void info_end_json(const struct info *info, struct output *output);

/* Frees everything, ready for the next segment. */
void info_clear(struct info *info);
