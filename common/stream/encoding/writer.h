/* Writes a stream in either encoding. */
#pragma once

#include "stream/closing.h"
#include "stream/stage.h"

/* Both pointers are borrowed. Nothing is written before the first record. */
struct stream_writer *stream_writer_create(struct output *output,
					   const struct dictionary *dictionary,
					   enum stream_encoding encoding);

/*
 * Any record but a sample. A segment starts with `meta_info:` and ends with `lost_situation:`.
 * That one is held back until the next segment or stream_writer_finish(), so that a failure after
 * the last sample still leaves the stream unclosed.
 */
void stream_write_record(struct stream_writer *writer, struct text record);
void stream_write_sample(struct stream_writer *writer, const struct sample *sample);
/* In a compact segment: its reader resets its dictionary here. */
void stream_write_reset(struct stream_writer *writer);
void stream_write_item(struct stream_writer *writer, const struct stream_item *item);

/* Call it only on success. Frees the writer; the output stays open. */
void stream_writer_finish(struct stream_writer *writer);

/*
 * The end of a chain whose last stage hands items on. Unless its settings say --text, text turns
 * compact in a pipe whose reader is one of ours.
 */
extern const struct stage_type writer_stage;
