/* Writes a chain as one sample, a piece of a path. sp-blame(1) says which fields it has. */
#pragma once

#include "frames/path/kinds.h"
#include "stream/frame_record.h"
#include "stream/stage.h"

/* The phase of a frame that a piece belongs to. */
struct frame_phase {
	uint64_t slice;
	enum phase_kind kind;
	int64_t pid;
	struct text process, input; /* for time of which nothing is known; they may be empty */
};

/* Writes through the stage, in the stage's dictionary. `kinds` is borrowed. */
struct piece_writer *piece_writer_create(struct stage *stage, struct kinds *kinds);
void piece_writer_destroy(struct piece_writer *writer);

/* `phase` is NULL outside frames, and then the chain has links. */
void write_piece(struct piece_writer *writer, const struct timeline *thread,
		 const struct chain *chain, const struct frame_phase *phase);
/*
 * Fast path for a next stage that only sums, outside frames: neighbouring pieces that it cannot
 * tell apart are written as one. Flush before another thread's piece, and before a reset.
 */
void sum_piece(struct piece_writer *writer, const struct chain *chain);
void flush_pieces(struct piece_writer *writer);
/* A sample of another event becomes its thread's own; a timed record stays as it is. */
void write_passing(struct piece_writer *writer, struct sample sample);
