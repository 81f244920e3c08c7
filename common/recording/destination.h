/* Where the sink's finished records and samples go: a stream, simpleperf's text, or a summary. */
#pragma once

#include "recording/plain.h"
#include "recording/summary.h"

/* Set the first three, and zero the rest. */
struct destination {
	struct output *output;
	struct dictionary *dictionary;
	enum sink_product product;
	struct stream_writer *writer;
	struct plain plain;
	struct summary summary;
	struct gap_counter *gaps; /* of this segment; NULL while nobody needs it */
	uint64_t on_cpu_samples;
};

/* The first segment's encoding holds for the rest. */
void destination_begin(struct destination *destination, struct text meta_info,
		       enum stream_encoding encoding);
void destination_record(struct destination *destination, struct text record);
void destination_note_binary(struct destination *destination, struct text path,
			     struct binary *binary);
void destination_sample(struct destination *destination, const struct sample *sample);
/* Only simpleperf's text shows switches. */
void destination_switch(struct destination *destination, const struct context_switch *change);
/* `closing` is the `lost_situation:` record, or empty to leave the segment unclosed. */
void destination_end(struct destination *destination, struct text closing);
void destination_finish(struct destination *destination);
