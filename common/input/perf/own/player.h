/* Plays a recording of sp-record (notes.h) as a trace whose intervals have stacks. */
#pragma once

#include "input/perf/code/namer.h"
#include "input/perf/machine.h"

bool is_own_recording(const struct description *description);

/*
 * All are borrowed. Without a sink it takes only the symbols, and leaves samples and switches to be
 * read as those of any perf.data.
 */
struct own_player *own_player_create(struct machine *machine, struct namer *namer,
				     struct sink *sink);

enum own_outcome { OWN_RECORD_TAKEN, OWN_RECORD_LEFT, OWN_RECORD_BAD };

/* Takes every kernel record before the machine does, which needs those that are left. */
enum own_outcome own_player_play(struct own_player *player, const struct record *record);

/* Frees it. With a sink, it ends the segment, in which `lost` events are missing. */
void own_player_finish(struct own_player *player, uint64_t lost);
