/* The layout of a perf.data file: its header, attrs and feature sections. */
#pragma once

#include "base/limits.h"
#include "input/perf/file/description.h"
#include "input/perf/file/record_source.h"
#include "os/mapping.h"

struct file_section {
	uint64_t offset, size;
};

struct container {
	int fd;
	uint64_t file_size;
	struct mapping
		mapping; /* the fast path to the records; close it after the last is played */
	struct file_section data;	  /* its size is UNTIL_END_OF_INPUT when none was written */
	struct file_section initial_maps; /* records that come before the data; often empty */
	const char *defect;		  /* what is missing from the file as a whole, or NULL */
};

/* Also a big-endian file, and one whose header simpleperf did not live to write. */
bool starts_as_perf_data(struct text start);

/*
 * Reads all but the records, or fails the program. In pipe mode it only consumes the header, and
 * the records follow in `input`; otherwise `input` can no longer be read.
 */
struct container container_open(struct input *input, struct description *description);

/* The records of a section of a file. Close source.input when done. */
struct record_source container_records(const struct container *container,
				       struct file_section section, const char *name);
