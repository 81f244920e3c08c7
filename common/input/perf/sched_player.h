/*
 * Puts what a perf.data says of scheduling in time order, and plays it to the trace model.
 *
 * A recording of all CPUs has every switch as a sched_switch. One of chosen processes has only
 * their switch-outs, so there the switch records lead, and the tracepoints add states and wakers.
 */
#pragma once

#include "input/format.h"
#include "input/perf/file/sample_fields.h"
#include "trace/event.h"

enum note_kind {
	NOTE_SIGHTING, /* any other sample */
	NOTE_TRACED_SWITCH,
	NOTE_TRACED_WAKEUP,
	NOTE_SWITCH_IN,
	NOTE_SWITCH_OUT,
	NOTE_FORK, /* this and the next are of `target`, by its id in the recording */
	NOTE_EXIT,
	NOTE_LOSS,
};

/* Names are from sched_player_name(); 0 is none. */
struct sched_note {
	enum note_kind kind;
	uint32_t name; /* of the origin's thread */
	struct sample_origin origin;
	uint64_t place, lost;
	enum sched_state state;
	bool is_of_all_threads; /* a switch record of a recording of whole CPUs */

	/* From a tracepoint's raw data, whose ids are the kernel's own. */
	bool in_interrupt;
	enum trace_event_kind event;
	int32_t traced_tid, target;
	uint32_t traced_name, target_name;
};

enum sched_outcome { OUTCOME_WHOLE, OUTCOME_NO_SWITCHES, OUTCOME_ONLY_SWITCH_OUTS };

/* Both arguments are borrowed. */
struct sched_player *sched_player_create(const char *input, const struct decode_options *options);
uint32_t sched_player_name(struct sched_player *player, struct text name);
/* Notes may be up to 250 ms out of order. */
void sched_player_add(struct sched_player *player, const struct sched_note *note);
enum sched_outcome sched_player_drain(struct sched_player *player, bool asked_for_records);
/* Ends the segment, and frees the player. */
void sched_player_finish(struct sched_player *player);
