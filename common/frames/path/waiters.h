/*
 * Explains the samples that match a pattern; see sp-blame(1). Any thread may yet turn out to have
 * waited from the start, so a segment is sorted by beginnings, and written when it ends.
 */
#pragma once

#include "frames/path/sweep.h"

/* The sweep is borrowed. */
struct waiters *waiters_create(struct sweep *sweep, const char *pattern);
void waiters_take(struct waiters *waiters, const struct stream_item *item);
/* As a stage's `repeat`. */
bool waiters_take_repeat(struct waiters *waiters, const struct sample *packed);
/* Fails when nothing matched, and frees it. */
void waiters_finish(struct waiters *waiters);
