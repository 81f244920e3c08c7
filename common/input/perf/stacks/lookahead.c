#include "input/perf/stacks/lookahead.h"

#include "os/thread_pool.h"

/* A batch is some 100 us of work, which repays a hand-over. All of them stay resident. */
enum { BATCH_BYTES = 256 << 10, FEWEST_BATCHES = 24, BATCHES_PER_WORKER = 4 };

/*
 * Stacks through a file that is not open yet are wasted work, and new files come in bursts. So
 * after one only this many batches are out, and one more for each that is played.
 */
enum { FIRST_REACH = 2 };

struct held {
	struct record record; /* a body that was copied is NULL until the batch is sent */
	const struct event *event;
	struct early_stack stack;
	size_t first_address;
};

struct batch {
	struct lookahead *lookahead;
	ARRAY(struct held) held;
	struct buffer bodies;
	ARRAY(uint64_t) addresses;
	size_t bytes;
	uint64_t lowest_offset;
};

struct lookahead {
	struct timeline *timeline;
	struct user_stacks *stacks;
	record_player *play;
	void *player;
	struct thread_pool *pool;
	struct unwinder *unwinders[POOL_MOST_WORKERS]; /* by worker; the first is borrowed */

	/* A ring, of which `batches[sent]` is being filled. */
	struct batch batches[POOL_MOST_JOBS];
	size_t batch_count, played, sent;
	size_t played_since_new_file;
};

static void unwind_batch(void *job, size_t worker)
{
	struct batch *batch = job;
	struct lookahead *lookahead = batch->lookahead;
	if (!lookahead->unwinders[worker])
		lookahead->unwinders[worker] = unwinder_create();
	for (size_t i = 0; i < batch->held.count; i++) {
		struct held *held = &batch->held.items[i];
		if (!held->stack.space)
			continue;
		user_stacks_unwind_early(lookahead->stacks, lookahead->unwinders[worker],
					 held->event, &held->record, &held->stack);
		const struct unwind_result *result = &held->stack.result;
		if (!held->stack.is_ready || !result->count)
			continue;
		held->first_address = batch->addresses.count;
		ARRAY_RESERVE(batch->addresses, held->first_address + result->count);
		memcpy(batch->addresses.items + held->first_address, result->addresses,
		       result->count * sizeof(uint64_t));
		batch->addresses.count += result->count;
	}
}

static bool saves_stacks(const struct events *events)
{
	for (size_t i = 0; i < events->list.count; i++)
		if (events->list.items[i].sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

struct lookahead *lookahead_create(struct timeline *timeline, record_player *play, void *player)
{
	if (timeline->options->quirks.skips_unwinding ||
	    !saves_stacks(&timeline->description->events) || thread_pool_size() == 1)
		return NULL;
	struct lookahead *lookahead = NEW(struct lookahead);
	lookahead->timeline = timeline;
	lookahead->stacks = &timeline->sampler.user_stacks;
	lookahead->play = play;
	lookahead->player = player;
	lookahead->pool = thread_pool_create(unwind_batch);
	lookahead->unwinders[0] = user_stacks_unwinder(lookahead->stacks);
	lookahead->batch_count = MAX(FEWEST_BATCHES, BATCHES_PER_WORKER * thread_pool_size());
	for (size_t i = 0; i < lookahead->batch_count; i++)
		lookahead->batches[i] =
			(struct batch){ .lookahead = lookahead, .lowest_offset = UINT64_MAX };
	return lookahead;
}

void lookahead_destroy(struct lookahead *lookahead)
{
	thread_pool_destroy(lookahead->pool);
	for (size_t i = 1; i < POOL_MOST_WORKERS; i++)
		unwinder_destroy(lookahead->unwinders[i]);
	for (size_t i = 0; i < lookahead->batch_count; i++) {
		free(lookahead->batches[i].held.items);
		free(lookahead->batches[i].addresses.items);
		buffer_release(&lookahead->batches[i].bodies);
	}
	free(lookahead);
}

static struct batch *filling(struct lookahead *lookahead)
{
	return &lookahead->batches[lookahead->sent % lookahead->batch_count];
}

static void send_batch(struct lookahead *lookahead)
{
	struct batch *batch = filling(lookahead);
	const char *copy = batch->bodies.bytes;
	for (size_t i = 0; i < batch->held.count; i++) {
		struct text *body = &batch->held.items[i].record.body;
		if (!body->at) {
			body->at = copy;
			copy += body->size;
		}
	}
	if (lookahead->played == lookahead->sent)
		user_stacks_make_room(lookahead->stacks);
	thread_pool_add(lookahead->pool, batch);
	lookahead->sent++;
}

static void play_oldest(struct lookahead *lookahead)
{
	struct batch *batch = thread_pool_take(lookahead->pool);
	struct user_stacks *stacks = lookahead->stacks;
	size_t opened = stacks->opened_count;
	for (size_t i = 0; i < batch->held.count; i++) {
		struct held *held = &batch->held.items[i];
		if (held->stack.result.count)
			held->stack.result.addresses = batch->addresses.items + held->first_address;
		stacks->early = &held->stack;
		lookahead->play(lookahead->player, &held->record);
		address_space_leave(held->stack.space);
	}
	stacks->early = NULL;
	lookahead->played_since_new_file++;
	if (stacks->opened_count != opened)
		lookahead->played_since_new_file = 0;
	lookahead->played++;
	batch->held.count = batch->addresses.count = batch->bodies.size = batch->bytes = 0;
	batch->lowest_offset = UINT64_MAX;
}

void lookahead_drain(struct lookahead *lookahead)
{
	if (filling(lookahead)->held.count)
		send_batch(lookahead);
	while (lookahead->played < lookahead->sent)
		play_oldest(lookahead);
}

static bool leaves_maps_alone(const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_SWITCH ||
	       record->type == PERF_RECORD_SWITCH_CPU_WIDE || record->type == PERF_RECORD_LOST ||
	       record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE;
}

static struct held hold(struct timeline *timeline, const struct record *record)
{
	struct held held = { .record = *record };
	if (record->type != PERF_RECORD_SAMPLE)
		return held;
	held.event = events_owner(&timeline->description->events, record);
	struct sample_origin origin = record_origin(held.event, record);
	struct thread *thread = threads_find(&timeline->machine.threads, origin.pid, origin.tid);
	if (thread)
		held.stack.space = address_space_share(thread->space);
	return held;
}

void lookahead_add(struct lookahead *lookahead, const struct record *record, bool body_lasts)
{
	if (!lookahead->timeline->has_begun || !leaves_maps_alone(record) || !record->body.size) {
		lookahead_drain(lookahead);
		lookahead->play(lookahead->player, record);
		return;
	}
	struct batch *batch = filling(lookahead);
	struct held held = hold(lookahead->timeline, record);
	if (!body_lasts) {
		buffer_add(&batch->bodies, record->body);
		held.record.body.at = NULL;
	}
	ARRAY_PUSH(batch->held, held);
	batch->lowest_offset = MIN(batch->lowest_offset, record->offset);
	batch->bytes += sizeof(held) + record->body.size;
	if (batch->bytes < BATCH_BYTES)
		return;
	send_batch(lookahead);
	while (lookahead->sent - lookahead->played >
	       MIN(FIRST_REACH + lookahead->played_since_new_file, lookahead->batch_count - 1))
		play_oldest(lookahead);
}

uint64_t lookahead_needed_from(const struct lookahead *lookahead, uint64_t offset)
{
	for (size_t i = 0; i < lookahead->batch_count; i++)
		offset = MIN(offset, lookahead->batches[i].lowest_offset);
	return offset;
}
