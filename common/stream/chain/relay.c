#include "stream/chain/relay.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "os/thread.h"

/*
 * Hands batches of bytes to a second thread, in order. The thread starts with the first full batch;
 * should the system refuse it, the caller's thread does the work.
 */

/* A little under a power of two, which is what a buffer grows to. */
enum { HANDOVER_BATCH_SIZE = 100 << 10 };

/* The batch lasts for the call. */
typedef void batch_consumer(void *receiver, struct text batch);

/* Enough to keep one thread busy while the other waits a few ms for a core. */
enum { SLOT_COUNT = 16 };

struct handover {
	batch_consumer *consume;
	void *receiver;
	pthread_t thread;
	bool has_tried_thread, has_thread;

	pthread_mutex_t lock;
	pthread_cond_t has_work, has_room;
	bool is_ending;
	size_t sent, consumed;
	struct buffer slots[SLOT_COUNT];
};

static void *consume_all(void *argument)
{
	struct handover *handover = argument;
	thread_give_way(); /* to the first thread, which everything is waiting for */
	pthread_mutex_lock(&handover->lock);
	while (!handover->is_ending) {
		if (handover->consumed == handover->sent) {
			pthread_cond_wait(&handover->has_work, &handover->lock);
			continue;
		}
		struct text batch = buffer_text(&handover->slots[handover->consumed % SLOT_COUNT]);
		pthread_mutex_unlock(&handover->lock);
		handover->consume(handover->receiver, batch);
		pthread_mutex_lock(&handover->lock);
		handover->consumed++;
		pthread_cond_signal(&handover->has_room);
	}
	pthread_mutex_unlock(&handover->lock);
	return NULL;
}

static struct handover *handover_create(batch_consumer *consume, void *receiver)
{
	struct handover *handover = NEW(struct handover);
	handover->consume = consume;
	handover->receiver = receiver;
	pthread_mutex_init(&handover->lock, NULL);
	pthread_cond_init(&handover->has_work, NULL);
	pthread_cond_init(&handover->has_room, NULL);
	return handover;
}

static void lock_with_waiting_below(struct handover *handover, size_t limit)
{
	pthread_mutex_lock(&handover->lock);
	while (handover->sent - handover->consumed >= limit)
		pthread_cond_wait(&handover->has_room, &handover->lock);
}

/* The same, but returns once all is consumed. Until the next send, the receiver is the caller's. */
static void handover_drain(struct handover *handover, struct buffer *batch)
{
	lock_with_waiting_below(handover, 1);
	pthread_mutex_unlock(&handover->lock);
	handover->consume(handover->receiver, buffer_text(batch));
	batch->size = 0;
}

/* Takes the bytes, and leaves an empty buffer in their place. It waits when many are unconsumed. */
static void handover_send(struct handover *handover, struct buffer *batch)
{
	if (!handover->has_tried_thread)
		handover->has_thread = thread_start(&handover->thread, consume_all, handover);
	handover->has_tried_thread = true;
	if (!handover->has_thread) {
		handover_drain(handover, batch);
		return;
	}
	lock_with_waiting_below(handover, SLOT_COUNT);
	struct buffer *slot = &handover->slots[handover->sent++ % SLOT_COUNT], spent = *slot;
	*slot = *batch;
	pthread_mutex_unlock(&handover->lock);
	pthread_cond_signal(&handover->has_work);
	*batch = spent;
	batch->size = 0;
}

static void handover_destroy(struct handover *handover)
{
	lock_with_waiting_below(handover, 1);
	handover->is_ending = true;
	pthread_mutex_unlock(&handover->lock);
	pthread_cond_signal(&handover->has_work);
	if (handover->has_thread)
		pthread_join(handover->thread, NULL);
	for (size_t i = 0; i < SLOT_COUNT; i++)
		buffer_release(&handover->slots[i]);
	pthread_cond_destroy(&handover->has_room);
	pthread_cond_destroy(&handover->has_work);
	pthread_mutex_destroy(&handover->lock);
	free(handover);
}

struct relay {
	struct stage stage;	  /* the second thread's, but for its view */
	char gap[2 * CACHE_LINE]; /* keeps the threads' fields apart */
	struct buffer batch;	  /* each sample and its stack, and last the dictionary's extent */
	struct handover *handover;
};

/* The other core has just had these bytes, so they are fetched ahead. */
enum { AHEAD = 1024, USUAL_SIZE = 256 };

/* In a batch, a record follows a sample of this depth whose weight is its size. */
#define RECORD_DEPTH UINT32_MAX

static size_t padded(size_t record_size)
{
	return round_up(record_size, sizeof(frame_id));
}

/* Takes the tables of a `struct dictionary`, and keeps its own listener. */
static void borrow_tables(struct dictionary *borrowed, const void *extent)
{
	void (*before_reset)(void *) = borrowed->before_reset;
	void *listener = borrowed->listener;
	memcpy(borrowed, extent, sizeof(*borrowed));
	borrowed->is_borrowed = true;
	borrowed->before_reset = before_reset;
	borrowed->listener = listener;
}

static void receive_batch(void *receiver, struct text batch)
{
	struct stage *stage = receiver;
	/* After a failure in here, there is nothing to catch up with. */
	struct last_act act = diagnostics_swap_last_act((struct last_act){ 0 });
	const char *extent = text_end(batch) - sizeof(struct dictionary);
	borrow_tables(stage->dictionary, extent);
	for (const char *at = batch.at; at < extent;) {
		if (extent - at > AHEAD)
			prefetch_bytes(at + AHEAD, USUAL_SIZE);
		struct sample sample;
		memcpy(&sample, at, sizeof(sample));
		at += sizeof(sample);
		if (sample.depth == RECORD_DEPTH) {
			stage_emit_record(stage, (struct text){ at, (size_t)sample.weight });
			at += padded((size_t)sample.weight);
			continue;
		}
		sample.frames = (const frame_id *)at;
		stage_emit_sample(stage, &sample);
		at += sample.depth * sizeof(frame_id);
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

/* The source has caught up, so the second thread is idle. */
static void tell_of_reset(void *stage)
{
	const struct dictionary *borrowed = ((struct stage *)stage)->dictionary;
	if (borrowed->before_reset)
		borrowed->before_reset(borrowed->listener);
}

static void start(struct stage *stage)
{
	struct dictionary *lent = stage->view->dictionary;
	dictionary_pin(lent);
	lent->before_reset = tell_of_reset;
	lent->listener = stage;
	stage->dictionary = NEW(struct dictionary);
	borrow_tables(stage->dictionary, lent);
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

static void send_record(struct relay *relay, struct text record)
{
	struct sample head = { .weight = record.size, .depth = RECORD_DEPTH };
	size_t size = sizeof(head) + padded(record.size);
	char *at = buffer_reserve(&relay->batch, size);
	memcpy(at, &head, sizeof(head));
	memcpy(at + sizeof(head), record.at, record.size);
	relay->batch.size += size;
	if (relay->batch.size >= HANDOVER_BATCH_SIZE)
		handover_send(relay->handover, finished_batch(relay));
}

/* The source sets itself up by what the later stages make of a segment's first record. */
static void send_item(struct stage *stage, const struct stream_item *item)
{
	if (item_has_sample(item)) {
		send_sample(stage, &item->sample);
	} else if (item->kind == ITEM_RECORD) {
		send_record((struct relay *)stage, item->record);
	} else {
		catch_up(stage);
		stage_emit(stage, item);
	}
}

static void finish(struct stage *stage)
{
	struct relay *relay = (struct relay *)stage;
	catch_up(stage);
	stage->view->dictionary->before_reset = NULL;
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
