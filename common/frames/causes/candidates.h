/*
 * The candidates for a cause: a sample's row of --by, or else functions and markers on its stack.
 * They are numbered from 0, and survive resets of the dictionary.
 */
#pragma once

#include "frames/causes/layers.h"
#include "match/key.h"

#define NO_CANDIDATE UINT32_MAX
/* Holds all the time in which a thread was ready to run. */
#define WAITS_FOR_CPU "waits for a CPU"

struct candidates {
	const struct stream_view *view;
	bool shortens;
	key_list keys; /* none without --by */
	struct tuple_table rows;
	struct string_table functions; /* a name; for time without frames, then a 0 and a thread */
	struct code_layers layers;
	bool has_functions, has_named_program, has_unnamed_program; /* on some stack of a frame */

	/* Of the last sample. */
	ARRAY(uint32_t) found; /* each once, outermost first */
	uint32_t site;	       /* where the frame's own thread was */
	/* The library function that the program called. Under a preemption, the joint before that.
	 */
	uint32_t library;
	bool ends_unnamed; /* the deepest function of the program's own has no name */
	bool has_code;	   /* and not only markers */

	struct memo by_frame, by_frame_of_path;
	ARRAY(uint64_t) last_seen; /* by candidate: the serial number of a sample */
	uint64_t serial;
	ARRAY(uint32_t) values;
	struct buffer name;
};

void candidates_init(struct candidates *candidates, struct stream_view *view, struct arguments by,
		     bool shortens);
void candidates_release(struct candidates *candidates);

/* For a sample in a slice: the functions and markers of every thread, and the joints between. */
void find_slice_candidates(struct candidates *candidates, const struct sample *sample);
/* For a piece of a frame's path: the markers, and the functions of the program's own. */
void find_path_candidates(struct candidates *candidates, const struct sample *sample,
			  struct text kind);

/* A function or marker, even with --by. "-" for NO_CANDIDATE. */
struct text function_name(const struct candidates *candidates, uint32_t function);

/* A candidate is named by one text for each key, or without keys by the one called "cause". */
size_t candidate_column_count(const struct candidates *candidates);
const char *candidate_column_title(const struct candidates *candidates, size_t column);
/* "-" for NO_CANDIDATE. */
struct text candidate_text(const struct candidates *candidates, uint32_t candidate, size_t column);
