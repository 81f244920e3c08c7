#include "stream/chain/relay.h"

#include "os/handover.h"

struct relay {
	struct stage stage;	  /* the second thread's, but for its view */
	char gap[2 * CACHE_LINE]; /* keeps the threads' fields apart */
	struct buffer batch;	  /* each sample and its stack, and last the dictionary's extent */
	struct handover *handover;
};

/* The other core has just had these bytes, so they are fetched ahead. */
enum { AHEAD = 1024, USUAL_SIZE = 256 };

static void receive_batch(void *receiver, struct text batch)
{
	struct stage *stage = receiver;
	/* After a failure in here, there is nothing to catch up with. */
	struct last_act act = diagnostics_swap_last_act((struct last_act){ 0 });
	const char *extent = text_end(batch) - sizeof(struct dictionary);
	memcpy(stage->dictionary, extent, sizeof(struct dictionary));
	stage->dictionary->is_borrowed = true;
	for (const char *at = batch.at; at < extent;) {
		if (extent - at > AHEAD)
			prefetch_bytes(at + AHEAD, USUAL_SIZE);
		struct sample sample;
		memcpy(&sample, at, sizeof(sample));
		sample.frames = (const frame_id *)(at + sizeof(sample));
		stage_emit_sample(stage, &sample);
		at = (const char *)(sample.frames + sample.depth);
	}
	diagnostics_swap_last_act(act);
}

static struct buffer *finished_batch(struct relay *relay)
{
	buffer_add(&relay->batch, (struct text){ (const char *)relay->stage.view->dictionary,
						 sizeof(struct dictionary) });
	return &relay->batch;
}

static void catch_up(struct stage *stage)
{
	struct relay *relay = (struct relay *)stage;
	handover_drain(relay->handover, finished_batch(relay));
}

static void catch_up_at_failure(void *stage)
{
	catch_up(stage);
}

static void start(struct stage *stage)
{
	dictionary_pin(stage->view->dictionary);
	stage->dictionary = NEW(struct dictionary);
	*stage->dictionary = *stage->view->dictionary;
	stage->dictionary->is_borrowed = true;
	((struct relay *)stage)->handover = handover_create(receive_batch, stage);
	diagnostics_swap_last_act((struct last_act){ catch_up_at_failure, stage });
}

static void send_sample(struct stage *stage, const struct sample *sample)
{
	struct relay *relay = (struct relay *)stage;
	size_t stack_size = sample->depth * sizeof(frame_id);
	if (!relay->batch.capacity)
		buffer_reserve(&relay->batch, HANDOVER_BATCH_SIZE + 4 * AHEAD);
	char *at = buffer_reserve(&relay->batch, sizeof(*sample) + stack_size + AHEAD + USUAL_SIZE);
	prefetch_bytes(at + AHEAD, USUAL_SIZE);
	memcpy(at, sample, sizeof(*sample));
	memcpy(at + sizeof(*sample), sample->frames, stack_size);
	relay->batch.size += sizeof(*sample) + stack_size;
	if (relay->batch.size >= HANDOVER_BATCH_SIZE)
		handover_send(relay->handover, finished_batch(relay));
}

static void send_item(struct stage *stage, const struct stream_item *item)
{
	if (item_has_sample(item)) {
		send_sample(stage, &item->sample);
		return;
	}
	catch_up(stage);
	stage_emit(stage, item);
}

static void finish(struct stage *stage)
{
	struct relay *relay = (struct relay *)stage;
	catch_up(stage);
	diagnostics_swap_last_act((struct last_act){ 0 });
	handover_destroy(relay->handover);
	buffer_release(&relay->batch);
}

const struct stage_type relay_stage = {
	.size = sizeof(struct relay),
	.is_plumbing = true,
	.start = start,
	.sample = send_sample,
	.item = send_item,
	.catch_up = catch_up,
	.finish = finish,
};
