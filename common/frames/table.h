/*
 * The table of frames: the one definition of slow, typical, usual gap, seen and rate. Its rows come
 * from the `frame:` records of sp-frames or, in a segment without those, from sp-window's slices.
 *
 *	struct frame_table table = { .view = view };
 *	frame_table_add_sample() and frame_table_add_item(), for everything in the stream
 *	frame_table_judge(), and then read `rows` and `surfaces`
 */
#pragma once

#include "base/percentile.h"
#include "stream/frame_record.h"
#include "stream/view.h"

/* The row of a sample that is in no frame. */
#define NO_FRAME UINT32_MAX

/* Times and ids are unknown as in `struct frame_facts`. */
struct frame_row {
	struct span span; /* its end is not part of it */
	uint64_t deadline, shown, gpu_time;
	int64_t vsync_id;
	uint32_t gap, period;
	uint32_t slice;	      /* its label `slice`, in its segment */
	uint32_t number;      /* on its surface; of a slice, the same as `slice` */
	uint32_t surface;     /* in table.surfaces */
	uint32_t name;	      /* for frame_text(): a slice's marker, or a frame's jank types */
	uint32_t input;	      /* the same: its recording */
	uint32_t first_phase; /* in table.phases */
	uint8_t phase_count;  /* 0 for a slice */
	uint8_t recorded;     /* the verdict of its record */
	bool is_whole;	      /* else it is a partial slice or a hole, and never counts */
	bool is_first, is_unfinished;
	bool is_known, ends_wait; /* from a record or a sample; whether a wait ends last in it */

	/* From frame_table_judge(). Leave a row that does not count out of every list and sum. */
	bool counts;
	bool is_seen;	    /* the screen showed a longer gap before it than is usual */
	uint8_t verdict;    /* an enum frame_verdict_kind, and not VERDICT_OPEN if it counts */
	uint32_t usual_gap; /* at its refresh rate, or 0 */
};

/* One surface in one segment. The slices of all segments together are one surface. */
struct surface {
	struct text process, name, input; /* "-" where there is none */
	int64_t pid;
	uint64_t segment; /* from 1; 0 for slices */
	enum frame_source source;
	bool is_sliced;
	bool has_screen; /* the trace tells when its frames were shown; else `seen` is unknown */
	ARRAY(uint32_t) rows; /* its whole frames; once judged, those that count, in time order */

	/* From frame_table_judge(). */
	uint64_t slow, late, stuffed,
		seen;		    /* `slow` has the late, the dropped and the compositor's */
	ARRAY(uint64_t) lengths;    /* rising; without the program's start, unless that is all */
	uint64_t typical;	    /* the median length */
	uint64_t usual_step;	    /* the median time from one frame's start to the next */
	uint64_t budget;	    /* the given one, or else the default */
	bool uses_budget;	    /* some verdict came from it */
	uint64_t period, usual_gap; /* of most of its frames, or 0 */
	double rate;		    /* frames a second, without pauses; 0 when unknown */
};

/* Set the first three, and zero the rest. */
struct frame_table {
	const struct stream_view *view;
	bool has_budget; /* it replaces the verdicts */
	uint64_t budget;

	ARRAY(struct frame_row) rows; /* of every segment in turn, by label `slice` */
	ARRAY(struct surface) surfaces;
	struct buffer phases; /* for frame_phases(); packed, since a run may last for hours */
	size_t first;	      /* the current segment's first row */
	bool has_frames;      /* some segment came through sp-frames */
	bool is_unsliced;     /* some other segment had samples in no slice */
	uint64_t doubtful;    /* whole slices whose ends their samples leave open */
	uint64_t trailing;    /* the longest time that followed a segment's last whole slice */
	uint64_t count, slow; /* of all surfaces, once judged */

	struct {
		bool has_frames, has_records, has_waits;
		uint32_t input;
	} segment;
	struct memo by_context;
	struct string_table texts;
	struct tuple_table surface_index;
};

/* The number in a sample's label `slice`, or NO_FRAME. `known` remembers it. */
uint32_t slice_in_context(struct dictionary *dictionary, struct memo *known, context_id context);

/* Returns the sample's row, or NO_FRAME. After sp-frames, only sp-blame puts samples in rows. */
uint32_t frame_table_add_sample(struct frame_table *table, const struct sample *sample);
/* Takes every other item. Returns the row that a `frame:` or `slice:` record gave, or NO_FRAME. */
uint32_t frame_table_add_item(struct frame_table *table, const struct stream_item *item);
void frame_table_release(struct frame_table *table);

/* Call it once, after the last segment has ended. */
void frame_table_judge(struct frame_table *table);
/*
 * Before that: gives a row from a `frame:` record a provisional verdict, by the recent frames of
 * its surface. `recent` gets their figures, and is the caller's to keep for each surface, zeroed at
 * first, and to release.
 */
void frame_table_judge_early(struct frame_table *table, uint32_t row, struct surface *recent);
void surface_release(struct surface *surface);

/* Without packages: "Splash Screen com.example" and "com.example/com.example.Main#12" get short. */
struct text brief_surface_name(struct text name);

/* The default budget of finished frames that are in time order. */
uint64_t default_budget(const struct span *frames, size_t count);

/* How far a judged frame ran past its deadline, usual gap or budget. Negative when it did not. */
int64_t frame_overrun(const struct frame_table *table, const struct frame_row *row);

static inline uint64_t frame_length(const struct frame_row *row)
{
	return row->span.end - row->span.begin;
}

static inline bool frame_is_slow(const struct frame_row *row)
{
	return row->counts && row->verdict >= VERDICT_LATE;
}

/* Returns their number. */
size_t frame_phases(const struct frame_table *table, const struct frame_row *row,
		    struct phase phases[PHASE_KINDS]);

/* "-" for 0. */
static inline struct text frame_text(const struct frame_table *table, uint32_t text)
{
	return text ? string_table_text(&table->texts, text - 1) : TEXT("-");
}

static inline uint64_t surface_percentile(const struct surface *surface, unsigned percent)
{
	return percentile_of(surface->lengths.items, surface->lengths.count, percent);
}
