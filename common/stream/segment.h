/* What a stream's own records say about it: each segment's span and flags, and its classes. */
#pragma once

#include "base/buffer.h"
#include "stream/sample.h"

enum { STREAM_VERSION = 1 };

/* Both ends included. */
struct span {
	uint64_t begin, end;
};

struct segment {
	uint64_t number; /* from 1 */
	bool trace_offcpu;
	bool is_traced;	       /* has `traced: true`: it may hold intervals and timed records */
	bool decoded;	       /* has stream_version: in order, off-CPU samples weighed */
	bool has_span;	       /* a `span:` record has been read; it usually follows the samples */
	bool has_times;	       /* some sample has had a time */
	struct span span;      /* that record's, or else what the samples so far cover */
	uint64_t slices;       /* from `span:`; 0 when not sliced */
	bool slices_are_whole; /* else the first and the last are partial */
	uint64_t slice_length; /* of equal slices from the span's beginning, or else 0 */
	uint64_t omitted;      /* ns of the span that lie between slices, and were left out */
	bool has_start; /* a hint has said that the span begins at `start`, and that no sample lasts
			 */
	uint64_t start;
	uint64_t samples; /* read so far, by sample.count */
	uint64_t lost;	  /* known once the segment has ended */
};

/* One label's `classes:` records, joined. */
struct class_list {
	char *label;
	struct string_table classes; /* in rule order */
	struct string_table defaults;
};

/* Sums over the segments that have ended, and the classes seen so far. */
struct stream_totals {
	uint64_t segments, duration, lost;
	bool lacks_span; /* a segment had samples, but neither times nor a span */
	bool is_traced;
	ARRAY(struct class_list) labels;
};

/* NULL when no `classes:` record has named the label. */
struct class_list *totals_find_label(const struct stream_totals *totals, struct text label);

/* Builds a `span:` record; `slices` may be 0. */
void build_span_record(struct buffer *record, struct span span, uint64_t slices);
/* For a stage that drops samples, at a segment's end: false unless they alone gave the span. */
bool build_implied_span(struct buffer *record, const struct segment *segment);
/* Adds segment.slices_are_whole and segment.omitted to it. */
void add_span_details(struct buffer *record, bool slices_are_whole, uint64_t omitted);

/*
 * A record that tells the later stages of a chain where the span begins, before the first sample.
 * It is never written, so in a pipe the beginning is known only at the end.
 */
#define START_HINT "#start"
void build_start_hint(struct buffer *record, uint64_t start);

/* A `slice:` record: a slice that a marker gave. It comes before the slice's samples. */
struct named_slice {
	uint64_t number;
	struct text name;
	struct span span; /* its end is not part of it; it may overlap the ones before */
	/* The last may be, and is then a frame only if slow. Else it is not among segment.slices.
	 */
	bool is_unfinished;
};

void build_slice_record(struct buffer *record, struct named_slice slice);
/* False for any other record. The name points into the record. */
bool parse_slice_record(const struct segment *segment, struct text record,
			struct named_slice *slice);

/* Whether this slice of a segment that has ended is whole. */
static inline bool slice_is_whole(const struct segment *segment, uint64_t slice)
{
	return segment->slices_are_whole || (slice && slice + 1 < segment->slices);
}

static inline uint64_t whole_slice_count(const struct segment *segment)
{
	return segment->slices_are_whole ? segment->slices : MAX(segment->slices, 2) - 2;
}

/* The program that sp-record started, or the app that simpleperf was told to record. */
struct recorded_program {
	struct text name; /* points into the record; empty if it names none */
	int64_t pid;	  /* or NO_ID */
};

struct recorded_program find_recorded_program(struct text meta_info);

/* For the view. The first returns what is wrong with the record, or NULL. */
const char *segment_note_record(struct segment *segment, struct stream_totals *totals,
				struct text record);
void totals_add_segment(struct stream_totals *totals, const struct segment *segment);
void totals_release(struct stream_totals *totals);
