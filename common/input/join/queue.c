#include "input/join/queue.h"

enum { QUEUE_BYTES = 24 << 20 };

void queue_add(struct queue *queue, uint64_t time, struct dictionary *dictionary,
	       const struct sample *sample)
{
	if (!queue->sorter)
		queue->sorter = sorter_create(QUEUE_BYTES);
	keeper_switch(&queue->keeper, dictionary);
	queue->packed.size = 0;
	keep_sample(&queue->keeper, sample, &queue->packed);
	sorter_add(queue->sorter, (struct sorter_item){ time, 0, buffer_text(&queue->packed) });
}

void queue_start(struct queue *queue, struct dictionary *into)
{
	keeper_switch(&queue->keeper, into);
	queue->has_head = queue->sorter && sorter_next(queue->sorter, &queue->head);
}

struct sample queue_take(struct queue *queue)
{
	struct sample sample = restore_sample(&queue->keeper, &queue->head.bytes);
	queue->has_head = sorter_next(queue->sorter, &queue->head);
	if (queue->has_head)
		prefetch_kept_sample(&queue->keeper, queue->head.bytes);
	return sample;
}

void queue_release(struct queue *queue)
{
	if (queue->sorter)
		sorter_destroy(queue->sorter);
	keeper_release(&queue->keeper);
	buffer_release(&queue->packed);
	*queue = (struct queue){ 0 };
}
