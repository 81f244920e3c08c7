/* Turns the locations of a pprof profile into frames. */
#pragma once

#include "input/profiles/pprof_message.h"
#include "input/sink/sink.h"
#include "input/symbol_names.h"

struct mapped_file {
	struct text path;
	uint64_t start, limit, offset;
	uint64_t variant;
};

/* Set the first three, and zero the rest. */
struct pprof_frames {
	struct pprof_message *profile;
	struct sink *sink;
	bool is_exported; /* by sp-export, so its names and addresses are a stream's */

	struct mapped_file *files; /* by mapping */
	struct memo learnt; /* by location: its one frame plus one, or a flagged place in `known` */
	struct reset_watch watch;
	frame_list known; /* for each location with inlining, the number of its frames and then
			     these */
	struct symbol_names names;
	struct buffer scratch;
};

/* Writes a `binary:` record for each build that is mapped. Call it first. */
void pprof_frames_start(struct pprof_frames *frames);
/* Replaces `stack` by the frames of these location ids, which `sample` lists. */
void pprof_frames_of(struct pprof_frames *frames, struct text sample, const number_list *locations,
		     frame_list *stack);
void pprof_frames_release(struct pprof_frames *frames);
