/*
 * Shares running time among stack samples: each moment goes to the nearest. A long interval keeps
 * its samples to itself. A thread's short ones under the same markers are laid end to end, without
 * what lies between them, and share theirs:
 *
 *	intervals:  |-- running --|  sleeping  |- running -|  sleeping  |--- running ---|
 *	samples:        a                                                      b
 *	out:        |------a------|            |--a--|--b--|            |-------b-------|
 *
 * So a sample weighs about one period, however short the bursts in which its thread runs, and no
 * stack goes under a marker in which it was not seen. Numbers in markers' names are ignored.
 */
#pragma once

#include "input/sink/sink.h"

/* Pieces go to sink_joined_sample(). `first_weight` is read until the first sample comes. */
struct running_time *running_time_create(struct sink *sink, const char *input,
					 const uint64_t *first_weight);
/* Writes what is left. */
void running_time_finish(struct running_time *running);

/* `thread` is a small index. Each interval comes before its samples, and after earlier ones. */
void running_time_add_interval(struct running_time *running, uint32_t thread,
			       const struct sample *interval);
/* False when the thread is not known to run then, so that the sample is of no use. */
bool running_time_add_sample(struct running_time *running, uint32_t thread,
			     const struct sample *sample);

/* Writes the intervals that end by `time`, with no later sample. No later piece ends before it. */
void running_time_settle(struct running_time *running, uint64_t time);
