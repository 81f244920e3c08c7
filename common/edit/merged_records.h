/* The records of one segment that stands for many. */
#pragma once

#include "frames/count.h"
#include "stream/closing.h"
#include "stream/stage.h"

/* Empty when zeroed, but for `keeps_addresses`. */
struct merged_records {
	bool keeps_addresses;
	bool trace_offcpu;
	uint64_t samples;
	struct frame_counter counter;
	struct frame_count frames;
	struct string_table meta_lines, others; /* each distinct one once */
	struct string_table builds, paths;	/* of binaries */
	ARRAY(uint64_t) path_segments;		/* by path: the first segment that described it */
};

/* Fails when addresses are kept and two segments describe one file differently. */
void merged_records_add(struct merged_records *records, const struct stream_view *view,
			const struct stream_item *item);

/* These two precede the samples. */
void merged_records_write_meta(const struct merged_records *records, struct stage *stage);
void merged_records_write_others(const struct merged_records *records, struct stage *stage);
/* What follows them. */
void merged_records_write_end(const struct merged_records *records,
			      const struct stream_totals *totals, struct stage *stage);
/* Leaves it empty. */
void merged_records_release(struct merged_records *records);
