/* The time in which a table's threads have no sample, though their waits were recorded. */
#pragma once

#include "os/output.h"
#include "stream/coverage.h"
#include "stream/view.h"

struct thread_gap {
	int64_t tid;
	uint32_t name;	  /* its last, in `names` */
	uint64_t samples; /* that the table shows */
	uint64_t unaccounted, span;
};

/* Empty when zeroed. */
struct gaps {
	ARRAY(struct thread_gap) threads; /* after gaps_finish(), the notable ones, busiest first */
	uint64_t unaccounted, span;	  /* their sum, and that of all threads' spans */

	struct coverage coverage; /* this and the next three are of the current segment */
	struct tuple_table tids;
	ARRAY(struct thread_gap) current; /* by index in `tids` */
	struct memo thread_of_context;
	struct memo kept_names; /* by name, plus one: in `names` */
	struct string_table names;
};

/* Takes every sample; `is_shown` when it is in a row. */
void gaps_add(struct gaps *gaps, const struct stream_view *view, const struct sample *sample,
	      bool is_shown);
void gaps_end_segment(struct gaps *gaps, const struct segment *segment);
void gaps_finish(struct gaps *gaps);
void gaps_release(struct gaps *gaps);

/* A table for people, of the first `top` threads. Both do nothing where no gap is notable. */
void write_gaps(const struct gaps *gaps, uint64_t top, struct output *output);
/* The gist of it on standard error, beside a table for programs. */
void note_gaps(const struct gaps *gaps);
