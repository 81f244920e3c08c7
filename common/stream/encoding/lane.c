#include "stream/encoding/lane.h"

void tail_grow(struct tail *tail, size_t kept, size_t size)
{
	size_t capacity = (2 * size | 63) + 1;
	char *storage = allocate(capacity + TAIL_PADDING, 1);
	if (kept)
		memcpy(storage + capacity - kept, tail->storage + tail->capacity - kept, kept);
	free(tail->storage);
	tail->storage = storage;
	tail->capacity = capacity;
}

void text_lane_clear(struct text_lane *lane)
{
	lane->frames.size = lane->text.size = lane->sizes.count = 0;
}

void text_lane_release(struct text_lane *lane)
{
	free(lane->frames.storage);
	free(lane->text.storage);
	free(lane->sizes.items);
	*lane = (struct text_lane){ 0 };
}
