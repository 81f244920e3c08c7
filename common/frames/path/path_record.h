/* A `path_end:` record follows the last sample of a frame's path, and names the frame's slice. */
#pragma once

#include "stream/record.h"
#include "stream/segment.h"

static inline void build_path_end_record(struct buffer *record, uint64_t slice)
{
	record_start(record, "path_end");
	record_add_number(record, "slice", slice);
}

static inline bool parse_path_end_record(const struct segment *segment, struct text record,
					 uint64_t *slice)
{
	struct text value;
	return segment->is_traced && record_is(record, "path_end") &&
	       record_find(record, "slice", &value) && parse_decimal(value, slice);
}
