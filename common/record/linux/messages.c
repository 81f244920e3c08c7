#include "record/linux/messages.h"

#include "os/launch.h"
#include "record/preload/channel.h"

/* A writer that takes longer than this over its message has died. */
#define LONGEST_WRITE (10000 * MILLISECOND)

struct messages messages_open(void)
{
	struct messages messages = { 0 };
	messages.channel = shared_memory_create(CHANNEL_NAME, sizeof(struct channel), &messages.fd);
	messages.channel->version = CHANNEL_VERSION;
	return messages;
}

void messages_ask_for_samples(struct messages *messages, uint64_t period)
{
	messages->channel->sample_period = period;
}

void messages_close(struct messages *messages)
{
	if (!messages->channel)
		return;
	messages->channel->is_closed = true;
	shared_memory_release(messages->channel, sizeof(struct channel), messages->fd);
	free(messages->markers.unready.items);
	free(messages->wakeups.unready.items);
	free(messages->presenters.items);
}

static void add_sample(struct stack_slot *slot, struct fact fact, struct buffer *facts)
{
	struct raw_stack stack = { .ip = slot->registers[SAMPLED_PC],
				   .register_mask = SAMPLED_REGISTERS,
				   .registers = { (const char *)slot->registers,
						  sizeof(slot->registers) } };
	uint32_t size = slot->size;
	stack.bytes = (struct text){ slot->bytes, MIN(size, sizeof(slot->bytes)) };
	fact.cpu = slot->cpu;
	fact.value = slot->mode == SAMPLED_IN_FAULT;
	if (slot->mode != SAMPLED_IN_USER)
		facts_add_note(facts, fact, OWN_IN_KERNEL, TEXT(""));
	fact.value = slot->period;
	facts_add_stack(facts, fact, OWN_CLOCK, &stack);
	slot->state = SLOT_FREE;
}

static void count_present(struct messages *self, int32_t pid, uint64_t time)
{
	self->present_count++;
	self->last_present = MAX(self->last_present, time);
	for (size_t i = 0; i < self->presenters.count; i++)
		if (self->presenters.items[i] == pid)
			return;
	ARRAY_PUSH(self->presenters, pid);
}

/* The program can write anything here, so no size or index is trusted. */
static void add_message(struct messages *self, const struct message *message, const char *bytes,
			struct buffer *facts)
{
	static const uint8_t notes[] = {
		[MESSAGE_PRESENT] = OWN_PRESENT,	 [MESSAGE_PRESENT_END] = OWN_PRESENT_END,
		[MESSAGE_MARKER] = OWN_MARKER,		 [MESSAGE_AWAIT] = OWN_AWAIT,
		[MESSAGE_TIMED_AWAIT] = OWN_TIMED_AWAIT, [MESSAGE_SIGNAL] = OWN_SIGNAL,
		[MESSAGE_BROADCAST] = OWN_BROADCAST,
	};
	struct fact fact = { .time = message->time,
			     .value = message->value,
			     .pid = message->pid,
			     .tid = message->tid,
			     .cpu = -1 };
	uint16_t kind = message->kind, size = message->text_size;
	struct text text = { bytes, MIN(size, MESSAGE_TEXT_SIZE) };
	self->has_library = true;
	if (kind == MESSAGE_PRESENT)
		count_present(self, fact.pid, fact.time);
	if (kind == MESSAGE_SAMPLE) {
		add_sample(&self->channel->stacks[fact.value % STACK_SLOTS], fact, facts);
	} else if (kind < COUNT_OF(notes) && notes[kind]) {
		facts_add_note(facts, fact, notes[kind], text);
	} else if (self->channel->sample_period) {
		fact.kind = kind == MESSAGE_EXEC ? FACT_EXEC : FACT_FORK;
		fact.value = (uint64_t)(uint32_t)fact.pid << 32 | (uint32_t)fact.pid;
		facts_add(facts, fact, text);
		fact.kind = FACT_NAME;
		facts_add(facts, fact, text);
	}
}

static bool take_if_ready(struct messages *self, struct message_queue *queue, uint64_t index,
			  struct buffer *facts)
{
	struct message *slot = &queue->slots[index % QUEUE_LENGTH];
	if (atomic_load_explicit(&slot->state, memory_order_acquire) != SLOT_READY)
		return false;
	add_message(self, slot, self->channel->texts[index % QUEUE_LENGTH], facts);
	atomic_store_explicit(&slot->state, SLOT_FREE, memory_order_release);
	return true;
}

static void read_queue(struct messages *self, struct message_queue *queue,
		       struct queue_reader *reader, uint64_t now, struct buffer *facts)
{
	uint64_t head = queue->head;
	size_t kept = 0;
	for (size_t i = 0; i < reader->unready.count; i++) {
		struct unready_slot slot = reader->unready.items[i];
		if (!take_if_ready(self, queue, slot.index, facts) &&
		    now - slot.since < LONGEST_WRITE)
			reader->unready.items[kept++] = slot;
	}
	reader->unready.count = kept;
	uint64_t count = MIN(head - reader->tail, QUEUE_LENGTH);
	for (uint64_t index = reader->tail; count--; index++)
		if (!take_if_ready(self, queue, index, facts) &&
		    reader->unready.count < QUEUE_LENGTH)
			ARRAY_PUSH(reader->unready, (struct unready_slot){ index, now });
	reader->tail = head;
}

void messages_read(struct messages *messages, uint64_t now, struct buffer *facts)
{
	struct channel *channel = messages->channel;
	if (!channel)
		return;
	read_queue(messages, &channel->markers, &messages->markers, now, facts);
	read_queue(messages, &channel->wakeups, &messages->wakeups, now, facts);
	/* Without an await or a signal, a waker is only inferred; that is no loss. */
	uint64_t dropped = channel->markers.dropped;
	if (dropped > messages->dropped)
		facts_add(facts,
			  (struct fact){ .time = now,
					 .value = dropped - messages->dropped,
					 .cpu = -1,
					 .kind = FACT_LOST },
			  TEXT(""));
	messages->dropped = dropped;
}
