#include "input/perfetto/read_ahead.h"

#include "os/thread_pool.h"

/* A batch repays waking a thread, and all of them still fit in the cache. */
enum { BATCHES = 4, BATCH_BYTES = 96 << 10, BATCH_BUNDLES = 32 };

struct batch {
	struct read_ahead *ahead;
	struct buffer held; /* of each packet: its time, and its bytes */
	ARRAY(struct held_packet) packets;
	struct bundle_contents bundles[BATCH_BUNDLES];
	bool is_unreadable;
};

struct read_ahead {
	struct input *input;
	struct sorter *sorter;
	bool knows_file_start;
	int64_t file_start; /* where the input begins in a file that can be read again, or -1 */

	struct thread_pool *pool;
	struct bundle_scratch scratches[POOL_MOST_WORKERS];
	struct batch batches[BATCHES];
	size_t added, taken; /* batches */
	bool has_ended;	     /* the sorter */
	struct batch *current;
	size_t next; /* of its packets */
};

/* A large bundle of a plain file is read again later, which costs far less than keeping it. */
void read_ahead_hold(struct read_ahead *ahead, const struct packet_source *source,
		     struct text bundle, struct buffer *held)
{
	enum { SMALLEST_READ_AGAIN = 2048 };
	const struct input *input = ahead->input;
	if (!ahead->knows_file_start) {
		bool is_plain = input->at_start.kind == FILE_IS_REGULAR && !input->packed;
		ahead->file_start =
			is_plain ? file_position(input->fd) - (int64_t)input->end_offset : -1;
		ahead->knows_file_start = true;
	}
	add_protobuf_varint(held, bundle.size);
	if (ahead->file_start < 0 || source->is_unpacked || bundle.size < SMALLEST_READ_AGAIN) {
		add_protobuf_varint(held, 0);
		buffer_add(held, bundle);
	} else {
		add_protobuf_varint(held, (uint64_t)ahead->file_start + input_offset(input) -
						  (uint64_t)(input->at - bundle.at));
	}
}

static void read_bundle(struct batch *batch, struct held_packet *packet, size_t worker)
{
	struct buffer *bytes = &packet->bundle->bytes;
	size_t size = (size_t)protobuf_varint(&packet->rest);
	uint64_t offset = protobuf_varint(&packet->rest);
	bytes->size = 0;
	if (!offset)
		buffer_add(bytes, cursor_bytes(&packet->rest, size));
	else if (file_read_at(batch->ahead->input->fd, buffer_reserve(bytes, size), size, offset) ==
		 (int64_t)size)
		bytes->size = size;
	else
		batch->is_unreadable = true;
	struct packet_flaws flaws = { 0 };
	read_bundle_rows(&(struct packet_source){ .flaws = &flaws }, buffer_text(bytes),
			 &batch->ahead->scratches[worker], &packet->bundle->rows);
	packet->flaw = flaws.first_problem;
}

static void read_batch(void *job, size_t worker)
{
	struct batch *batch = job;
	struct bundle_contents *unused = batch->bundles;
	batch->packets.count = 0;
	for (struct cursor rest = cursor_over(buffer_text(&batch->held)); cursor_left(&rest);) {
		struct held_packet packet = { .time = protobuf_varint(&rest) };
		packet.rest = cursor_over(protobuf_bytes(&rest));
		packet.kind = (enum held_kind)protobuf_varint(&packet.rest);
		packet.offset = protobuf_varint(&packet.rest);
		if (packet.kind == HELD_BUNDLE) {
			packet.bundle = unused++;
			read_bundle(batch, &packet, worker);
		}
		ARRAY_PUSH(batch->packets, packet);
	}
}

struct read_ahead *read_ahead_create(struct input *input, struct sorter *sorter)
{
	struct read_ahead *ahead = NEW(struct read_ahead);
	ahead->input = input;
	ahead->sorter = sorter;
	ahead->pool = thread_pool_create(read_batch);
	return ahead;
}

static void add_batch(struct read_ahead *ahead)
{
	struct batch *batch = &ahead->batches[ahead->added++ % BATCHES];
	batch->ahead = ahead;
	batch->held.size = 0;
	uint64_t bundles = 0, bundle_bytes = 0;
	while (bundles < BATCH_BUNDLES && batch->held.size + bundle_bytes < BATCH_BYTES) {
		struct sorter_item item;
		ahead->has_ended = !sorter_next(ahead->sorter, &item);
		if (ahead->has_ended)
			break;
		add_protobuf_varint(&batch->held, item.time);
		add_protobuf_bytes(&batch->held, item.bytes);
		struct cursor held = cursor_over(item.bytes);
		if (protobuf_varint(&held) == HELD_BUNDLE) {
			protobuf_varint(&held); /* its offset */
			bundle_bytes += protobuf_varint(&held);
			bundles++;
		}
	}
	thread_pool_add(ahead->pool, batch);
}

struct held_packet *read_ahead_next(struct read_ahead *ahead)
{
	while (!ahead->current || ahead->next == ahead->current->packets.count) {
		while (!ahead->has_ended && ahead->added - ahead->taken < BATCHES)
			add_batch(ahead);
		if (ahead->taken == ahead->added)
			return NULL;
		ahead->current = thread_pool_take(ahead->pool);
		ahead->taken++;
		ahead->next = 0;
		if (ahead->current->is_unreadable)
			fail("cannot read %s a second time; run this again once nothing is writing "
			     "to it",
			     ahead->input->name);
	}
	return &ahead->current->packets.items[ahead->next++];
}

void read_ahead_finish(struct read_ahead *ahead)
{
	thread_pool_destroy(ahead->pool);
	if (ahead->knows_file_start && ahead->file_start >= 0)
		input_check_unchanged(ahead->input);
	for (size_t i = 0; i < POOL_MOST_WORKERS; i++)
		bundle_scratch_release(&ahead->scratches[i]);
	for (struct batch *batch = ahead->batches; batch < ahead->batches + BATCHES; batch++) {
		for (size_t i = 0; i < BATCH_BUNDLES; i++) {
			buffer_release(&batch->bundles[i].bytes);
			free(batch->bundles[i].rows.items);
		}
		buffer_release(&batch->held);
		free(batch->packets.items);
	}
	free(ahead);
}
