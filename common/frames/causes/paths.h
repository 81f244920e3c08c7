/*
 * Keeps each frame's samples, boiled down to what causes need, until the slow frames are known.
 * What does not fit in memory waits in TMPDIR.
 */
#pragma once

#include "frames/causes/activities.h"
#include "frames/causes/candidates.h"
#include "frames/table.h"
#include "hold/spool.h"

struct piece {
	uint64_t time;
	uint32_t circumstances;
	uint32_t site, library; /* see struct candidates */
	uint16_t ends_unnamed;
	uint16_t layer;	 /* 0 unless it ran and has a call stack */
	uint32_t behind; /* the row of an earlier frame whose work this was, or NO_FRAME */
	uint32_t count;
	uint32_t candidates[]; /* outermost first */
};

/* A run of one row's pieces in the spool. It starts with the place of the run before. */
struct piece_run {
	uint64_t offset;
	uint32_t size;	       /* 0 for none */
	uint32_t previous_row; /* of the same surface, plus one; only in `paths.rows` */
};

struct paths {
	const struct frame_table *table;
	struct activities activities;
	struct candidates candidates;
	bool has_other_events; /* whose weights are not time */
	bool has_pieces;       /* in a frame of sp-frames */
	bool has_amd_jobs;
	bool saves_memory; /* for a run that may last for hours */

	ARRAY(struct piece_run) rows; /* the last run of each */
	struct spool spool;
	uint32_t open_row;
	struct buffer open;
	size_t last_piece; /* in `open`, or 0 */
	struct piece_run next_run;
	struct buffer read;
	struct text unread;
};

void paths_init(struct paths *paths, struct stream_view *view, const struct frame_table *table,
		struct arguments by, bool shortens);
void paths_release(struct paths *paths);

/* Takes each row that a `frame:` record gives. */
void paths_add_frame(struct paths *paths, uint32_t row);
void paths_add_sample(struct paths *paths, uint32_t row, const struct sample *sample);

/* One row can be read at a time, in no particular order. A piece lasts until the next call, and
 * NULL ends them. */
const struct piece *first_piece(struct paths *paths, uint32_t row);
const struct piece *next_piece(struct paths *paths);

#define FOR_EACH_PIECE(name, paths, row)                                   \
	for (const struct piece *(name) = first_piece(paths, row); (name); \
	     (name) = next_piece(paths))

static inline const struct circumstances *piece_circumstances(const struct paths *paths,
							      const struct piece *piece)
{
	return circumstances_at(&paths->activities, piece->circumstances);
}

static inline const struct activity *piece_activity(const struct paths *paths,
						    const struct piece *piece)
{
	return activity_at(&paths->activities, piece_circumstances(paths, piece)->activity);
}

static inline bool piece_holds(const struct piece *piece, uint32_t candidate)
{
	for (size_t i = 0; i < piece->count; i++)
		if (piece->candidates[i] == candidate)
			return true;
	return false;
}
