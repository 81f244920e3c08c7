/* The thread that unwinds and writes, so that neither a large binary nor a slow disk loses events.
 */
#pragma once

#include "record/linux/writer.h"

/* `reads_maps` is as for stacks_create(). */
struct worker *worker_start(struct writer_settings settings, bool reads_maps);

/* Takes the facts up to `now` and leaves the buffer empty, unless it is still at work on others. */
void worker_offer(struct worker *worker, struct buffer *facts, uint64_t now);
bool worker_has_failed(const struct worker *worker);

/* Writes the last facts, and frees it. Returns what writer_finish() does. */
int worker_finish(struct worker *worker, struct buffer *facts, uint64_t now);
