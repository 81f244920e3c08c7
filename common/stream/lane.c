#include "stream/lane.h"

#include <endian.h>

void tail_grow(struct tail *tail, size_t kept, size_t size)
{
	size_t capacity = (2 * size | 63) + 1;
	char *storage = allocate(capacity, 1);
	if (kept)
		memcpy(storage + capacity - kept, tail->storage + tail->capacity - kept, kept);
	free(tail->storage);
	tail->storage = storage;
	tail->capacity = capacity;
}

static uint64_t difference_at(const char *a, const char *b)
{
	uint64_t words[2];
	memcpy(&words[0], a, 8);
	memcpy(&words[1], b, 8);
	return le64toh(words[0] ^ words[1]);
}

size_t common_suffix_size(struct text a, struct text b)
{
	enum { STRIDE = 256 };
	const char *a_end = text_end(a);
	const char *b_end = text_end(b);
	size_t most = MIN(a.size, b.size);
	size_t size = 0;
	while (size + STRIDE <= most &&
	       memcmp(a_end - size - STRIDE, b_end - size - STRIDE, STRIDE) == 0)
		size += STRIDE;
	for (; size + 8 <= most; size += 8) {
		uint64_t difference = difference_at(a_end - size - 8, b_end - size - 8);
		if (difference)
			return size + (size_t)__builtin_clzll(difference) / 8;
	}
	while (size < most && *(a_end - size - 1) == *(b_end - size - 1))
		size++;
	return size;
}

size_t tail_take_stack(struct tail *tail, const frame_id *frames, size_t depth)
{
	struct text stack = { (const char *)frames, depth * sizeof(frame_id) };
	size_t shared = common_suffix_size(tail_text(tail), stack);
	memcpy(tail_resize(tail, shared, stack.size), frames, stack.size - shared);
	return shared / sizeof(frame_id);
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
