/*
 * The fast path for saved stacks: holds records back while all cores unwind them, then plays them
 * in their order. Only records that change no maps are held, so the unwinders read those without a
 * lock. A stack that needs more than reading, such as a file to be opened, is unwound again when it
 * is played, and so nothing in the output depends on timing.
 */
#pragma once

#include "input/perf/timeline.h"

struct lookahead;

typedef void record_player(void *player, const struct record *record);

/* NULL when it would gain nothing: with no saved stacks, or with one core. `play` is given every
 * record. */
struct lookahead *lookahead_create(struct timeline *timeline, record_player *play, void *player);
/* It must have been drained. */
void lookahead_destroy(struct lookahead *lookahead);

/* Copies the record, but not a body that lasts. */
void lookahead_add(struct lookahead *lookahead, const struct record *record, bool body_lasts);
/* Plays all that is held. It must come before any change to the recording's description. */
void lookahead_drain(struct lookahead *lookahead);

/* The lowest of `offset` and those of the records that are held. */
uint64_t lookahead_needed_from(const struct lookahead *lookahead, uint64_t offset);
