/*
 * Finds the slow frames of a stream, and what made each slow. frames/causes/summary.h puts the
 * result into sentences.
 *
 *	hitches = hitches_create(view, &settings);
 *	hitches_add_sample() and hitches_add_item(), for everything in the stream
 *	hitches_finish(hitches), and then read `table`, `slow` and `causes`
 */
#pragma once

#include "frames/causes/paths.h"

struct hitch_settings {
	bool has_budget;
	uint64_t budget;
	uint64_t causes;     /* at most, for each slow frame; with 0 none are sought */
	bool is_for_summary; /* seek as many as summary.h tells of, if that is more */
	struct arguments by, where;
	bool shortens;
};

/* How the thread of a cause ran, against how it runs in on-time frames. Zero when alike. */
struct slower_running {
	uint8_t core;			/* an enum core_size: it ran on these or smaller ones */
	uint8_t percent, usual_percent; /* of its running time */
	uint32_t khz, usual_khz;
};

/* Why a frame was slow, when that is not a function or marker that grew. */
enum special_cause {
	CAUSE_ORDINARY,
	CAUSE_NONE,	  /* the samples do not tell */
	CAUSE_COMPOSITOR, /* the program was in time */
	CAUSE_DROPPED,
	CAUSE_EXPIRED, /* short, but begun so late that FrameTimeline had forgotten its deadline */
	CAUSE_PACING,  /* no longer than usual, but shown late */
	CAUSE_OVERSLEPT, /* it woke late from its limiter */
};

/* The texts are "-" where there is none, and last as long as the `struct hitches`. */
struct cause {
	uint32_t row;
	uint32_t candidate, caller; /* for candidate_text() */
	uint32_t site, library;	    /* for function_name(); see struct candidates */
	uint32_t activity;	    /* for cause_activity() */
	uint32_t waits_on;	    /* for activity_text() */
	uint8_t special;
	bool is_inferred; /* its waker was worked out, and not recorded */
	struct slower_running slower;
	uint64_t time, typical;
	uint64_t weight; /* its excess; of the chief cause of a kind, that of the whole kind */
};

#define BLANK_CAUSE                                 \
	((struct cause){ .candidate = NO_CANDIDATE, \
			 .caller = NO_CANDIDATE,    \
			 .site = NO_CANDIDATE,      \
			 .library = NO_CANDIDATE })

struct slow_frame {
	uint32_t row;
	uint32_t follows; /* the row of the earlier frame whose work held it up, or NO_FRAME */
	uint32_t first_cause, cause_count; /* the chief one first; at least one */
	uint64_t excess;		   /* over the median on-time frame */
	uint64_t behind;		   /* the part of it that was the work of `follows` */
};

typedef ARRAY(struct cause) cause_list;

struct hitches {
	struct hitch_settings settings;
	struct frame_table table;
	struct paths paths;

	/* By row. An app's launch is here even when it is on time. */
	ARRAY(struct slow_frame) slow;
	cause_list causes;
	uint64_t only_slept, unexplained; /* slow slices that got no cause, and why */

	ARRAY(struct pattern *) conditions;
	ARRAY(struct recent_frames) recent; /* by surface */
};

struct hitches *hitches_create(struct stream_view *view, const struct hitch_settings *settings);
void hitches_destroy(struct hitches *hitches);

/* Returns the sample's row, or NO_FRAME. */
uint32_t hitches_add_sample(struct hitches *hitches, const struct sample *sample);
void hitches_add_item(struct hitches *hitches, const struct stream_item *item);

/* At the end of the input: why it cannot be explained, and what to run instead; or NULL. */
const char *hitches_problem(const struct hitches *hitches);
/* Judges the table. It seeks causes unless there is a problem. */
void hitches_finish(struct hitches *hitches);

/*
 * Before that, once a frame's path is complete: judges it by the recent frames of its surface.
 * When it is slow, `slow` and `causes` hold that frame alone until the next call.
 */
bool hitches_explain_early(struct hitches *hitches, uint64_t row);

/* NULL for a row that is not in `slow`. */
const struct slow_frame *find_slow_frame(const struct hitches *hitches, uint32_t row);

typedef ARRAY(uint32_t) row_list;
/* Leaves at most `most` rows, evenly spread. */
void thin_rows(row_list *rows, size_t most);

/* Whether causes are measured against this row, when it comes from sp-frames. */
static inline bool frame_is_typical(const struct frame_row *row)
{
	return row->counts && row->verdict == VERDICT_ON_TIME && !row->is_first;
}

static inline bool is_launch(const struct frame_table *table, const struct frame_row *row)
{
	return table->surfaces.items[row->surface].source == SOURCE_STARTUP;
}

static inline const struct cause *chief_cause(const struct hitches *hitches,
					      const struct slow_frame *frame)
{
	return &hitches->causes.items[frame->first_cause];
}

static inline uint64_t cause_excess(const struct cause *cause)
{
	return cause->time - MIN(cause->time, cause->typical);
}

static inline const struct activity *cause_activity(const struct hitches *hitches,
						    const struct cause *cause)
{
	return activity_at(&hitches->paths.activities, cause->activity);
}

/* These are "-" where there is none. The thread is the culprit, or without blame the sample's. */
struct text cause_name(const struct hitches *hitches, const struct cause *cause);
struct text cause_kind(const struct hitches *hitches, const struct cause *cause);
struct text cause_phase(const struct hitches *hitches, const struct cause *cause);
struct text cause_thread(const struct hitches *hitches, const struct cause *cause);
struct text cause_via(const struct hitches *hitches, const struct cause *cause);
