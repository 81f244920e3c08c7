/* Which of a recording's events lend their stacks to running time. */
#pragma once

#include "stream/memo.h"
#include "stream/sample.h"

struct stack_events {
	bool has_timer; /* a clock or cycles; the samples of other events cluster in time */
	struct memo verdicts;
	struct string_table used, left_out;
};

struct stack_events stack_events_of(struct text meta_info);

bool stack_events_admit(struct stack_events *events, const struct dictionary *dictionary,
			const struct sample *sample);

/* Tells of the events that were left out or suit the purpose badly, and frees everything. */
void stack_events_finish(struct stack_events *events, const char *input);
