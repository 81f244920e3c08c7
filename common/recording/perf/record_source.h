/* Cuts a run of bytes into records. Compressed ones are unpacked and split ones joined. */
#pragma once

#include "base/input.h"
#include "recording/perf/abi.h"

#define UNTIL_END_OF_INPUT UINT64_MAX

/* Set the first three and zero the rest. */
struct record_source {
	struct input *input;
	uint64_t offset; /* in the file, of the input's next byte */
	uint64_t end;	 /* the offset at which records end, or UNTIL_END_OF_INPUT */

	/* Once there are no more records: why, if that was early. */
	const char *defect;
	uint64_t record_offset; /* of the last record read, or of the defect */

	struct ZSTD_DCtx_s *unpacker;
	struct text packed;
	bool unpacker_has_more;
	struct buffer unpacked, joined;
	size_t unpacked_at;
};

/*
 * The record lasts until the next call. One with a payload outside its size (tracing data, an aux
 * trace) has an empty body.
 */
bool record_source_next(struct record_source *source, struct record *record);
void record_source_release(struct record_source *source);
