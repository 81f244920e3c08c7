/* Samples whose user stacks the kernel walks later, when their thread returns to user space. */
#pragma once

#include "base/buffer.h"
#include "base/limits.h"
#include "base/tuple_table.h"
#include "input/perf/file/abi.h"

/* Empty when zeroed. */
struct deferred_samples {
	struct tuple_table tids;
	ARRAY(struct buffer) by_thread;
	size_t bytes;
};

/* Copies the record; false past the limit. */
bool deferred_hold(struct deferred_samples *deferred, int32_t tid, const struct record *record);

/* Removes a thread's records, or with the second any thread's. The caller releases the buffer. */
struct buffer deferred_take(struct deferred_samples *deferred, int32_t tid);
struct buffer deferred_take_any(struct deferred_samples *deferred);
/* Iterates over such a buffer. */
bool deferred_next(struct cursor *held, struct record *record);

void deferred_release(struct deferred_samples *deferred);
