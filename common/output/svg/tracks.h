/* Markers, GPU jobs and counter values, in tracks, thinned to as many as a picture can hold. */
#pragma once

#include "stream/view.h"

/* A marker, a job, or a counter's value. */
struct track_entry {
	uint64_t begin, length;
	double value; /* or how long a job was queued */
	int64_t pid;  /* of whoever wrote it */
	uint32_t track;
	uint32_t name; /* of a marker, in tracks.names */
	uint32_t row;  /* of a marker */
};

struct track {
	int64_t tid;	  /* of the thread on which its markers nest, or NO_ID */
	int64_t pid;	  /* NO_ID for a thread's track and for a GPU's queue */
	uint32_t segment; /* its number, less one */
	uint32_t name;
	uint64_t kind; /* an enum sample_kind */
};

/* Once finished. */
struct track_extent {
	size_t first, count; /* of its entries, which are in time order */
	unsigned rows;
};

typedef ARRAY(struct track_entry) track_entries;

/* Empty when zeroed. */
struct tracks {
	struct tuple_table table;	    /* of struct track */
	ARRAY(struct track_extent) extents; /* by track */
	track_entries markers, values;	    /* jobs count as markers */
	struct string_table names;
	uint64_t dropped_markers, merged_values;
	uint64_t longest_dropped; /* ns */
	uint64_t deep_markers;
	struct buffer scratch;
};

/* Takes an ITEM_TIMED. */
void tracks_add(struct tracks *tracks, const struct stream_view *view, const struct sample *timed);
/* Keeps the `most` longest markers down to row `rows`, and merges values until as few are left. */
void tracks_thin(struct tracks *tracks, size_t most, unsigned rows);
void tracks_release(struct tracks *tracks);

static inline const struct track *track_at(const struct tracks *tracks, size_t index)
{
	return (const struct track *)tracks->table.keys + index;
}

static inline const struct track_entry *track_entries_of(const struct tracks *tracks, size_t index)
{
	return (track_at(tracks, index)->kind == KIND_COUNTER ? tracks->values : tracks->markers)
		       .items +
	       tracks->extents.items[index].first;
}

/* Appends sentences that say what was left out, if anything was. */
void add_tracks_note(struct buffer *out, const struct tracks *tracks);
