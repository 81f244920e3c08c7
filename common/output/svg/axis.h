/* A timeline's horizontal axis: time, or frames of equal width. Its parts lie end to end. */
#pragma once

#include "base/json_writer.h"
#include "output/svg/sample_log.h"

/* Of an axis of frames, in one frame. The unit of time is 1 ns. */
enum { FRAME_UNITS = 10000 };

/* The frames of one surface, or the slices, in one segment. */
struct series {
	uint32_t segment;
	const struct surface *surface; /* NULL for slices that the table does not know */
	ARRAY(uint32_t) rows;	       /* in the table */
	uint64_t first, count;	       /* of the numbers that it spans */
	uint64_t judged, slow;	       /* its frames, by the table */
	uint64_t offset;	       /* in frames */
};

struct axis {
	const struct sample_log *log;
	const struct frame_table *frames;
	bool is_frames; /* may be changed at any time */
	ARRAY(struct series) series;
	uint32_t *series_of; /* by row: its index, plus one; or 0 */
	uint64_t frame_count;
};

/* Of a table that has been judged. */
struct axis axis_create(const struct sample_log *log, const struct frame_table *frames);
void axis_release(struct axis *axis);

static inline uint64_t axis_size(const struct axis *axis)
{
	return axis->is_frames ? axis->frame_count * FRAME_UNITS : axis->log->span;
}

/* False for a sample of a frame whose record is missing. */
bool axis_place_entry(const struct axis *axis, const struct log_entry *entry, uint64_t *place);
struct span axis_place_frame(const struct axis *axis, const struct series *series,
			     const struct frame_row *row);
/* Among frames, by those of this process if it has any. */
uint64_t axis_place_time(const struct axis *axis, uint32_t segment, int64_t pid, uint64_t time);

/* "game: window 3, recording 2", or nothing where there is nothing to tell apart. */
void add_series_name(struct buffer *out, const struct axis *axis, const struct series *series,
		     bool names_process);
/* Writes chart.js's Axis. */
void axis_write(const struct axis *axis, struct json_writer *json, const char *key);
