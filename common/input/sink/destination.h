/* Where the sink's finished records and samples go: a stream, simpleperf's text, or a summary. */
#pragma once

#include "input/sink/info.h"
#include "input/sink/sink.h"

/* The source is borrowed. */
struct destination *destination_create(struct stage *source, const struct sink_settings *settings);

/* What --info will say about the segment. */
struct info *destination_info(struct destination *destination);

/* The first segment's encoding holds for the rest. */
void destination_begin(struct destination *destination, struct text meta_info,
		       enum stream_encoding encoding);
void destination_record(struct destination *destination, struct text record);
void destination_note_binary(struct destination *destination, struct text path,
			     struct binary *binary);
void destination_sample(struct destination *destination, const struct sample *sample);
/* The join takes this sample. Missing symbols are then counted in these, and not in its result. */
void destination_note_unjoined(struct destination *destination, const struct sample *sample);
/* See sink_needs_callers(). */
bool destination_needs_callers(const struct destination *destination, const struct sample *sample);
enum trace_use destination_trace_use(const struct destination *destination);
/* Only simpleperf's text shows switches. */
void destination_switch(struct destination *destination, const struct context_switch *change);
/* `closing` is the `lost_situation:` record, or empty to leave the segment unclosed. */
void destination_end(struct destination *destination, struct text closing);
/* Frees it. */
void destination_finish(struct destination *destination);
