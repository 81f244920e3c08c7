#include "hold/sorter.h"

#include "base/merge_heap.h"
#include "base/protobuf.h"
#include "base/radix_sort.h"
#include "hold/spool.h"

/* An item is stored as the varints of its time, rank and size, and then its bytes. */
enum { HEADER_MAX_SIZE = 3 * VARINT_MAX_SIZE, READ_SIZE = 64 << 10, PREFETCH_DISTANCE = 8 };

/* Items in order, in the spool. */
struct sorted_run {
	uint64_t offset, end; /* of what is not yet buffered */
	struct buffer buffered;
	size_t taken; /* of `buffered` */
	struct sorter_item next;
};

struct sorter {
	size_t memory;
	struct buffer held;
	ARRAY(struct keyed_index) order; /* times, and offsets in `held` */
	bool has_ranks, is_draining;
	size_t taken; /* of `order` */

	struct spool spool;
	ARRAY(struct sorted_run) runs; /* in a merge, a last one stands for what is held */
	merge_heap heap;
};

struct sorter *sorter_create(size_t memory)
{
	struct sorter *sorter = NEW(struct sorter);
	sorter->memory = memory;
	return sorter;
}

void sorter_destroy(struct sorter *sorter)
{
	spool_release(&sorter->spool);
	for (size_t i = 0; i < sorter->runs.count; i++)
		buffer_release(&sorter->runs.items[i].buffered);
	free(sorter->runs.items);
	free(sorter->heap.items);
	free(sorter->order.items);
	buffer_release(&sorter->held);
	free(sorter);
}

/* Returns the item's stored size, which may be more than `stored` has. */
static size_t parse_item(struct text stored, struct sorter_item *item)
{
	struct cursor cursor = cursor_over(stored);
	item->time = protobuf_varint(&cursor);
	item->rank = protobuf_varint(&cursor);
	item->bytes.size = (size_t)protobuf_varint(&cursor);
	item->bytes.at = stored.at + cursor.at;
	return cursor.at + item->bytes.size;
}

/* Returns the item as it is stored. */
static struct text held_item(const struct sorter *sorter, size_t index, struct sorter_item *item)
{
	if (index + PREFETCH_DISTANCE < sorter->order.count)
		prefetch(sorter->held.bytes + sorter->order.items[index + PREFETCH_DISTANCE].index);
	struct text rest = text_after(buffer_text(&sorter->held), sorter->order.items[index].index);
	return (struct text){ rest.at, parse_item(rest, item) };
}

/* Sorts `count` items of one time by their ranks. */
static void sort_tie(struct sorter *sorter, size_t first, size_t count, struct keyed_index *spare)
{
	struct keyed_index *tied = sorter->order.items + first;
	for (size_t i = 0; i < count; i++) {
		struct sorter_item item;
		held_item(sorter, first + i, &item);
		tied[i].key = item.rank;
	}
	radix_sort(tied, spare, count);
}

static void sort_held(struct sorter *sorter)
{
	struct keyed_index *order = sorter->order.items;
	size_t count = sorter->order.count;
	struct keyed_index *spare = reallocate(NULL, count, sizeof(*spare));
	radix_sort(order, spare, count);
	for (size_t first = 0, end; sorter->has_ranks && first < count; first = end) {
		for (end = first + 1; end < count && order[end].key == order[first].key; end++)
			continue;
		if (end - first > 1)
			sort_tie(sorter, first, end - first, spare);
	}
	free(spare);
}

static void spill(struct sorter *sorter)
{
	sort_held(sorter);
	uint64_t offset = spool_size(&sorter->spool);
	struct sorter_item item;
	for (size_t i = 0; i < sorter->order.count; i++) {
		struct text stored = held_item(sorter, i, &item);
		spool_add(&sorter->spool, stored.at, stored.size);
	}
	spool_flush(&sorter->spool);
	ARRAY_PUSH(sorter->runs,
		   (struct sorted_run){ .offset = offset, .end = spool_size(&sorter->spool) });
	sorter->held.size = sorter->order.count = 0;
}

void sorter_add(struct sorter *sorter, struct sorter_item item)
{
	size_t used = sorter->held.size + 2 * sorter->order.count * sizeof(struct keyed_index);
	if (used && used + item.bytes.size > sorter->memory)
		spill(sorter);
	ARRAY_PUSH(sorter->order, (struct keyed_index){ item.time, (uint32_t)sorter->held.size });
	sorter->has_ranks |= item.rank != 0;
	char *start = buffer_reserve(&sorter->held, HEADER_MAX_SIZE + item.bytes.size);
	char *at = put_protobuf_varint(put_protobuf_varint(start, item.time), item.rank);
	at = put_text(put_protobuf_varint(at, item.bytes.size), item.bytes);
	sorter->held.size += (size_t)(at - start);
}

bool sorter_has_spilled(const struct sorter *sorter)
{
	return sorter->runs.count;
}

/* The buffered bytes that are not yet taken: at least `size`, unless the run ends first. */
static struct text peek_run(const struct sorter *sorter, struct sorted_run *run, size_t size)
{
	struct buffer *buffered = &run->buffered;
	size_t kept = buffered->size - run->taken;
	if (kept < size && run->offset < run->end) {
		if (kept)
			memmove(buffered->bytes, buffered->bytes + run->taken, kept);
		buffered->size = kept;
		run->taken = 0;
		size_t wanted = (size_t)MIN(MAX(size - kept, READ_SIZE), run->end - run->offset);
		spool_copy(&sorter->spool, run->offset, buffer_reserve(buffered, wanted), wanted);
		buffered->size += wanted;
		run->offset += wanted;
	}
	return text_after(buffer_text(buffered), run->taken);
}

static bool advance_held(struct sorter *sorter, struct sorter_item *item)
{
	if (sorter->taken == sorter->order.count)
		return false;
	held_item(sorter, sorter->taken++, item);
	return true;
}

/* Loads a source's next item, and says where it belongs; false at its end. */
static bool advance(struct sorter *sorter, size_t source, struct merge_head *head)
{
	struct sorted_run *run = &sorter->runs.items[source];
	if (source + 1 == sorter->runs.count) {
		if (!advance_held(sorter, &run->next))
			return false;
	} else {
		struct text stored = peek_run(sorter, run, HEADER_MAX_SIZE);
		if (!stored.size)
			return false;
		size_t size = parse_item(stored, &run->next);
		if (size > stored.size)
			parse_item(peek_run(sorter, run, size), &run->next);
		run->taken += size;
	}
	*head = (struct merge_head){ run->next.time, run->next.rank, source };
	return true;
}

static void start_merge(struct sorter *sorter)
{
	ARRAY_PUSH(sorter->runs, (struct sorted_run){ 0 });
	struct merge_head head;
	for (size_t source = 0; source < sorter->runs.count; source++)
		if (advance(sorter, source, &head))
			merge_heap_add(&sorter->heap, head);
}

bool sorter_next(struct sorter *sorter, struct sorter_item *item)
{
	bool is_first = !sorter->is_draining;
	sorter->is_draining = true;
	if (is_first)
		sort_held(sorter);
	if (!sorter->runs.count)
		return advance_held(sorter, item);

	merge_heap *heap = &sorter->heap;
	struct merge_head head;
	if (is_first)
		start_merge(sorter);
	else if (heap->count && advance(sorter, heap->items[0].source, &head))
		merge_heap_replace_first(heap, head);
	else if (heap->count)
		merge_heap_remove_first(heap);
	if (heap->count)
		*item = sorter->runs.items[heap->items[0].source].next;
	return heap->count;
}
