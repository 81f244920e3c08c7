/*
 * The records of sp-frames. Here a frame is one picture that a program drew, not a stack frame.
 * A `frame:` record holds only facts; whatever needs a median is settled in frames/table.h.
 */
#pragma once

#include "stream/segment.h"

/* Each enum has its names, as streams and tables write them, in the same order. */
enum frame_source {
	SOURCE_TIMELINE,
	SOURCE_BUFFERS,
	SOURCE_PRESENTS,
	SOURCE_MARKER,
	SOURCE_STARTUP
};
#define FRAME_SOURCE_NAMES "frame-timeline buffers presents marker startup"

enum frame_verdict_kind {
	VERDICT_OPEN, /* the facts alone do not settle it */
	VERDICT_ON_TIME,
	VERDICT_STUFFED,
	VERDICT_LATE, /* this and those after it are slow */
	VERDICT_DROPPED,
	VERDICT_COMPOSITOR,
};
#define FRAME_VERDICT_NAMES "- on-time stuffed late dropped compositor"

enum phase_kind { PHASE_START, PHASE_UI, PHASE_RENDER, PHASE_GPU, PHASE_LOOP, PHASE_KINDS };
#define PHASE_NAMES "start ui render gpu loop"

/*
 * What sp-frames reads of FrameTimeline: each actual frame is an asynchronous marker with these
 * fields. Its times are relative, so they hold when a join moves the trace to another clock.
 */
#define TIMELINE_MARKER "FrameTimeline"
#define TIMELINE_DISPLAY "[display]" /* the surface of SurfaceFlinger's own frames */
enum timeline_field {
	TIMELINE_PRESENT,
	TIMELINE_JANK,
	TIMELINE_SURFACE,
	TIMELINE_VSYNC_ID,
	TIMELINE_DISPLAY_ID,  /* the vsync id of the display's frame that showed it */
	TIMELINE_AFTER_VSYNC, /* ns from its expected start to its beginning; may be negative */
	TIMELINE_ALLOWED,     /* ns from its expected start to its deadline */
	TIMELINE_FIELDS,
};
#define TIMELINE_FIELD_NAMES "present jank surface vsync_id display_id after_vsync allowed"

static inline key_id timeline_key(struct dictionary *dictionary, size_t field)
{
	return intern_key(dictionary, nth_word(TIMELINE_FIELD_NAMES, field));
}

/* The same for each frame of a trace. `known` starts zeroed, and outlasts resets as keys do. */
static inline key_id known_timeline_key(struct dictionary *dictionary,
					key_id known[TIMELINE_FIELDS], size_t field)
{
	if (!known[field])
		known[field] = timeline_key(dictionary, field);
	return known[field];
}

/* A span of one thread. Its end is not part of it. */
struct phase {
	enum phase_kind kind;
	int64_t tid; /* NO_ID where the trace does not tell */
	struct span span;
};

/* Start from BLANK_FRAME_FACTS. Times are NO_TIME, ids NO_ID and texts empty where not known. */
struct frame_facts {
	uint64_t slice;	 /* counts the segment's frame records from 0; sp-blame's label `slice` */
	uint64_t number; /* on its surface, from 0 */
	int64_t pid, vsync_id;
	struct text process, surface, jank;
	enum frame_source source;
	enum frame_verdict_kind verdict;
	struct span span; /* its end is not part of it */
	uint64_t deadline;
	uint64_t shown;	    /* when it was latched or presented */
	uint64_t period;    /* of the display at that time, or 0 */
	uint64_t gap;	    /* on screen since the frame before, or 0: unknown, or after a pause */
	uint64_t gpu_time;  /* of the jobs that its process submitted during it, or NO_TIME */
	bool is_first;	    /* the program's start: listed, and never slow */
	bool is_unfinished; /* it lasts to the end of the recording, and counts only when slow */
	/* In order and without holes, so their lengths add up to the frame's. */
	size_t phase_count;
	struct phase phases[PHASE_KINDS];
};

#define BLANK_FRAME_FACTS                           \
	((struct frame_facts){ .pid = NO_ID,        \
			       .vsync_id = NO_ID,   \
			       .deadline = NO_TIME, \
			       .shown = NO_TIME,    \
			       .gpu_time = NO_TIME })

void build_frame_record(struct buffer *record, const struct frame_facts *frame);
/* False for any other record, and for a damaged one. The texts point into the record. */
bool parse_frame_record(const struct segment *segment, struct text record,
			struct frame_facts *frame);

/*
 * A `frames_from:` record says that later stages can let go of the items that ended before `time`.
 * A later frame may still begin before it: when its thread gave no sign since, or after a hang of
 * minutes. What was let go is then unknown. sp-frames writes the first, with time 0, right after
 * `meta_info:`; that is how they know that the segment has frames.
 */
void build_frames_from_record(struct buffer *record, uint64_t time);
bool parse_frames_from_record(const struct segment *segment, struct text record, uint64_t *time);
