#include "input/perf/stacks/deferred.h"

bool deferred_hold(struct deferred_samples *deferred, int32_t tid, const struct record *record)
{
	size_t size = sizeof(*record) + record->body.size;
	if (deferred->bytes + size > LIMIT_DEFERRED_BYTES)
		return false;
	size_t index = tuple_table_intern(&deferred->tids, &tid, sizeof(tid));
	ARRAY_EXTEND(deferred->by_thread, index + 1);
	struct buffer *held = &deferred->by_thread.items[index];
	buffer_add(held, (struct text){ (const char *)record, sizeof(*record) });
	buffer_add(held, record->body);
	deferred->bytes += size;
	return true;
}

static struct buffer take_at(struct deferred_samples *deferred, size_t index)
{
	struct buffer held = deferred->by_thread.items[index];
	deferred->by_thread.items[index] = (struct buffer){ 0 };
	deferred->bytes -= held.size;
	return held;
}

struct buffer deferred_take(struct deferred_samples *deferred, int32_t tid)
{
	uint32_t index;
	if (!deferred->bytes || !tuple_table_find(&deferred->tids, &tid, sizeof(tid), &index) ||
	    index >= deferred->by_thread.count)
		return (struct buffer){ 0 };
	return take_at(deferred, index);
}

struct buffer deferred_take_any(struct deferred_samples *deferred)
{
	for (; deferred->by_thread.count; deferred->by_thread.count--)
		if (deferred->by_thread.items[deferred->by_thread.count - 1].size)
			return take_at(deferred, deferred->by_thread.count - 1);
	return (struct buffer){ 0 };
}

bool deferred_next(struct cursor *held, struct record *record)
{
	if (!cursor_left(held))
		return false;
	memcpy(record, cursor_bytes(held, sizeof(*record)).at, sizeof(*record));
	record->body = cursor_bytes(held, record->body.size);
	return true;
}

void deferred_release(struct deferred_samples *deferred)
{
	for (size_t i = 0; i < deferred->by_thread.count; i++)
		buffer_release(&deferred->by_thread.items[i]);
	free(deferred->by_thread.items);
	tuple_table_release(&deferred->tids);
}
