/* Builds samples from the parsed lines of `perf script` text, and notes what events they have. */
#pragma once

#include "input/sink/sink.h"
#include "input/symbol_names.h"
#include "input/text/script_header.h"
#include "os/input.h"

/* Set the first two, and zero the rest. Ids are held from a sample's start until it is written. */
struct script_samples {
	struct input *input;
	struct sink *sink;
	struct string_table events;
	bool has_wait_starts, has_summed_waits, has_switches, has_clock;
	bool is_disordered, has_begun, is_live;
	uint64_t latest_time;

	bool is_open, is_from_simpleperf;
	struct sample sample;
	struct context context;
	ARRAY(struct pending_frame) frames;
	frame_list stack;
	struct buffer name;
	struct symbol_names symbols;
};

/* Writes the sample before it. A PERF_RECORD_ line is handed over at once, and opens none. */
void script_samples_start(struct script_samples *samples, const struct script_header *header);
void script_samples_add_frame(struct script_samples *samples, const struct script_frame *frame);
/* For the last frame, if there is one. */
void script_samples_add_source(struct script_samples *samples, struct text source, bool is_inlined);

/* Writes the open sample, if there is one. */
void script_samples_end(struct script_samples *samples);

/*
 * From now on, lets samples through as they end instead of sorting them all. It does nothing while
 * that could give another result: they are out of order, or it is not yet known how to weigh waits.
 */
void script_samples_go_live(struct script_samples *samples);

/* Writes the open sample, and ends the segment. Frees everything. */
void script_samples_finish(struct script_samples *samples);
