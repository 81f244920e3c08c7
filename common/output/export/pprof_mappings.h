/* Lays a stream's files out in a pprof profile's one address space, as a loader would. */
#pragma once

#include "base/protobuf.h"
#include "base/string_table.h"
#include "output/export/gzip_writer.h"

/* One build of one file. It is compared as bytes. */
struct pprof_mapping {
	uint32_t path, build_id;	    /* in the profile's strings */
	uint64_t code_address, code_offset; /* where its code starts; both 0 when unknown */
};

/* What the frames in a mapping show about it. */
struct pprof_extent {
	uint64_t first_address, last_address; /* both 0 when no frame has one */
	size_t lines;
	bool has_sources, has_inlines;
	uint64_t shift; /* to add to each of its addresses but 0 */
};

/* Sets each extent's `shift`, and writes the mappings. Their ids are their indexes plus one. */
void pprof_write_mappings(struct gzip_writer *file, const struct string_table *strings,
			  const struct pprof_mapping *mappings, struct pprof_extent *extents,
			  size_t count);
