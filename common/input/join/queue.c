#include "input/join/queue.h"

enum { QUEUE_BYTES = 24 << 20 };

static void spill(struct queue *queue)
{
	queue->runs.by_beginning = true;
	runs_add(&queue->runs, &queue->backlog, queue->dictionary);
	dictionary_reset(queue->dictionary);
}

void queue_add(struct queue *queue, const struct dictionary *dictionary,
	       const struct sample *sample)
{
	if (!queue->dictionary) {
		queue->dictionary = dictionary_create();
		queue->importer = (struct importer){ .to = queue->dictionary, .from = dictionary };
	}
	struct sink_moment moment = { .time = sample->time, .sample = *sample };
	importer_move(&queue->importer, &moment.sample);
	backlog_add(&queue->backlog, &moment);
	if (backlog_bytes(&queue->backlog) > QUEUE_BYTES || dictionary_is_full(queue->dictionary))
		spill(queue);
}

void queue_start(struct queue *queue)
{
	if (queue->runs.list.count) {
		spill(queue);
		queue->merge = merge_open(&queue->runs, queue->dictionary);
	}
	queue_advance(queue);
}

void queue_advance(struct queue *queue)
{
	if (!queue->merge) {
		const struct sink_moment *moment = backlog_take(&queue->backlog, NO_TIME);
		queue->head = moment ? &moment->sample : NULL;
		return;
	}
	if (dictionary_is_full(queue->dictionary))
		dictionary_reset(queue->dictionary);
	queue->head = merge_next(queue->merge, &queue->moment) ? &queue->moment.sample : NULL;
}

void queue_release(struct queue *queue)
{
	if (queue->runs.list.count)
		queue->merge = merge_open(&queue->runs, queue->dictionary);
	if (queue->merge)
		merge_close(queue->merge);
	importer_release(&queue->importer);
	backlog_release(&queue->backlog);
	if (queue->dictionary)
		dictionary_destroy(queue->dictionary);
	*queue = (struct queue){ 0 };
}
