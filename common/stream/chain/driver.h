/* Runs stages: gives each its view, reads, pushes and closes. */
#pragma once

#include "stream/stage.h"

/*
 * Runs the prepared stages that `next` links, and frees them. The first reads `files`, or standard
 * input when there are none. The last, or a writer after it, writes to `output`, which is then
 * closed; it may be NULL for a report that writes nothing. Returns the highest status.
 */
int drive_stages(struct stage *first, struct arguments files, struct output *output);

/* A source for code that makes a stream by itself: what it hands on is written to `output`. */
struct stage *source_open(struct output *output);
/* Call it only on success. Closes the stream and frees the source; the output stays open. */
void source_close(struct stage *source);
