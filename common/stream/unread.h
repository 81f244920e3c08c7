/*
 * What a table does not read, so that the stage before it need not make it. In a chain that stage
 * sees the table's view; through a pipe it gets a number.
 */
#pragma once

#include "stream/stage.h"

/* Of a started stage, for stream_reader.unread; 0 when it reads everything. */
uint8_t stage_unread_parts(const struct stage *stage);
/* Whether the last stage writes a stream into a pipe, and may suit it to the reader. */
bool stage_may_ask_reader(const struct stage *last);

/* See `struct stream_view`. */
struct sample_needs {
	size_t depth; /* of a stack, from its leaf */
	uint64_t fields;
	bool only_sums;
};

/*
 * These ask the stage or program that takes what a stage hands on. A program may not have started
 * yet, so ask again later, but not often.
 */
bool stage_feeds_only_leaves(const struct stage *source);
enum trace_use stage_next_trace_use(const struct stage *source);
struct sample_needs stage_next_needs(const struct stage *stage);
