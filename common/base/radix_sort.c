#include "base/radix_sort.h"

enum { MOST_INSERTED = 64, BYTE_VALUES = 256 };

static void insertion_sort(struct keyed_index *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct keyed_index item = items[i];
		size_t at = i;
		for (; at && items[at - 1].key > item.key; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static void sort_by_byte(const struct keyed_index *from, struct keyed_index *to, size_t count,
			 unsigned shift)
{
	uint32_t starts[BYTE_VALUES + 1] = { 0 };
	for (size_t i = 0; i < count; i++)
		starts[(from[i].key >> shift) % BYTE_VALUES + 1]++;
	for (size_t byte = 1; byte < BYTE_VALUES; byte++)
		starts[byte] += starts[byte - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].key >> shift) % BYTE_VALUES]++] = from[i];
}

void radix_sort(struct keyed_index *items, struct keyed_index *spare, size_t count)
{
	if (count <= MOST_INSERTED) {
		insertion_sort(items, count);
		return;
	}
	uint64_t varying_bits = 0;
	for (size_t i = 1; i < count; i++)
		varying_bits |= items[i].key ^ items[0].key;
	struct keyed_index *from = items;
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!((varying_bits >> shift) % BYTE_VALUES))
			continue;
		struct keyed_index *to = from == items ? spare : items;
		sort_by_byte(from, to, count, shift);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
}
