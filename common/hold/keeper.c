/*
 * An entry is its size and then its bytes, at the offset that its kept id gives. A field, frame or
 * context is its struct, with kept ids in it.
 */
#include "hold/keeper.h"

#include "base/protobuf.h"
#include "stream/fields.h"

enum { ALIGNMENT = 32, CACHE_SLOTS = 1 << 19, CACHE_STEP = 256 };
enum { SAMPLE_NUMBERS = 7, NUMBERS_BEFORE_CONTEXT = 5 };

#define BYTES_OF(object) ((struct text){ (const char *)&(object), sizeof(object) })

struct restored_id {
	kept_id kept;
	uint32_t id, epoch;
};

static uint32_t epoch_of(const struct keeper *keeper)
{
	return (uint32_t)keeper->dictionary->epoch;
}

static uint32_t remember(struct keeper *keeper, kept_id kept, uint32_t id)
{
	size_t slot = kept % CACHE_SLOTS;
	if (slot >= keeper->restored.count)
		ARRAY_EXTEND(keeper->restored, round_up(slot + 1, CACHE_STEP));
	keeper->restored.items[slot] = (struct restored_id){ kept, id, epoch_of(keeper) };
	return id;
}

static bool recall(const struct keeper *keeper, kept_id kept, uint32_t *id)
{
	size_t slot = kept % CACHE_SLOTS;
	if (slot >= keeper->restored.count)
		return false;
	const struct restored_id *restored = &keeper->restored.items[slot];
	*id = restored->id;
	return restored->kept == kept && restored->epoch == epoch_of(keeper);
}

static kept_id add_entry(struct keeper *keeper, uint32_t id, struct text bytes)
{
	struct spool *spool = &keeper->spool;
	uint64_t number = spool_size(spool) / ALIGNMENT + 1;
	if (number > UINT32_MAX)
		fail("the names in one segment pass the limit of 128 GB; take a part with "
		     "sp-window");
	uint32_t size = (uint32_t)bytes.size;
	size_t padded = (size_t)round_up(sizeof(size) + size, ALIGNMENT);
	char *at = buffer_reserve(&spool->tail, padded);
	memset(at + padded - ALIGNMENT, 0, ALIGNMENT);
	memcpy(at, &size, sizeof(size));
	put_text(at + sizeof(size), bytes);
	spool->tail.size += padded;
	spool_written(spool);
	remember(keeper, (kept_id)number, id);
	return (kept_id)number;
}

static uint64_t offset_of(kept_id kept)
{
	return (uint64_t)(kept - 1) * ALIGNMENT;
}

static struct text read_entry(struct keeper *keeper, kept_id kept)
{
	uint64_t offset = offset_of(kept);
	uint32_t size;
	memcpy(&size, spool_at(&keeper->spool, offset, sizeof(size)).at, sizeof(size));
	return spool_at(&keeper->spool, offset + sizeof(size), size);
}

kept_id keep_name(struct keeper *keeper, name_id name)
{
	uint32_t *known = memo_at(&keeper->names, keeper->dictionary, name);
	if (!*known)
		*known = add_entry(keeper, name, name_text(keeper->dictionary, name));
	return *known;
}

/* Keys outlast a reset, but not keeper_switch(). */
static kept_id keep_key(struct keeper *keeper, key_id key)
{
	uint32_t *known = memo_at(&keeper->keys, keeper->dictionary, key);
	if (!*known)
		*known = add_entry(keeper, key, key_text(keeper->dictionary, key));
	return *known;
}

/* The empty list is 0. */
static kept_id keep_fields(struct keeper *keeper, fields_id id)
{
	if (!id)
		return 0;
	kept_id known = *memo_at(&keeper->fields, keeper->dictionary, id);
	if (known)
		return known;
	struct field field = *field_of(keeper->dictionary, id);
	field.previous = keep_fields(keeper, field.previous);
	field.key = keep_key(keeper, field.key);
	field.value = keep_name(keeper, field.value);
	return keeper->fields.values.items[id] = add_entry(keeper, id, BYTES_OF(field));
}

static kept_id add_frame(struct keeper *keeper, frame_id id)
{
	struct frame frame = *frame_of(keeper->dictionary, id);
	frame.file = keep_name(keeper, frame.file);
	frame.symbol = keep_name(keeper, frame.symbol);
	frame.fields = keep_fields(keeper, frame.fields);
	return add_entry(keeper, id, BYTES_OF(frame));
}

kept_id keep_frame(struct keeper *keeper, frame_id frame)
{
	uint32_t *known = memo_at(&keeper->frames, keeper->dictionary, frame);
	if (!*known)
		*known = add_frame(keeper, frame);
	return *known;
}

kept_id keep_context(struct keeper *keeper, context_id id)
{
	uint32_t *known = memo_at(&keeper->contexts, keeper->dictionary, id);
	if (!*known) {
		struct context context = *context_of(keeper->dictionary, id);
		context.event = keep_name(keeper, context.event);
		context.thread_name = keep_name(keeper, context.thread_name);
		context.input = keep_name(keeper, context.input);
		context.fields = keep_fields(keeper, context.fields);
		*known = add_entry(keeper, id, BYTES_OF(context));
	}
	return *known;
}

name_id restore_name(struct keeper *keeper, kept_id name)
{
	uint32_t id;
	if (recall(keeper, name, &id))
		return id;
	return remember(keeper, name, intern_name(keeper->dictionary, read_entry(keeper, name)));
}

static key_id restore_key(struct keeper *keeper, kept_id key)
{
	uint32_t id;
	if (recall(keeper, key, &id))
		return id;
	return remember(keeper, key, intern_key(keeper->dictionary, read_entry(keeper, key)));
}

static void read_struct(struct keeper *keeper, kept_id kept, void *into, size_t size)
{
	uint64_t offset = offset_of(kept) + sizeof(uint32_t);
	memcpy(into, spool_at(&keeper->spool, offset, size).at, size);
}

static fields_id restore_fields(struct keeper *keeper, kept_id kept)
{
	uint32_t id = 0;
	if (!kept || recall(keeper, kept, &id))
		return id;
	struct field field;
	read_struct(keeper, kept, &field, sizeof(field));
	field.previous = restore_fields(keeper, field.previous);
	field.key = restore_key(keeper, field.key);
	field.value = restore_name(keeper, field.value);
	return remember(keeper, kept, intern_field(keeper->dictionary, field));
}

static frame_id read_frame(struct keeper *keeper, kept_id kept)
{
	struct frame frame;
	read_struct(keeper, kept, &frame, sizeof(frame));
	frame.fields = restore_fields(keeper, frame.fields);
	frame.file = restore_name(keeper, frame.file);
	frame.symbol = restore_name(keeper, frame.symbol);
	return remember(keeper, kept, intern_frame(keeper->dictionary, frame));
}

frame_id restore_frame(struct keeper *keeper, kept_id frame)
{
	uint32_t id;
	return recall(keeper, frame, &id) ? id : read_frame(keeper, frame);
}

context_id restore_context(struct keeper *keeper, kept_id kept)
{
	uint32_t id;
	if (recall(keeper, kept, &id))
		return id;
	struct context context;
	read_struct(keeper, kept, &context, sizeof(context));
	context.fields = restore_fields(keeper, context.fields);
	context.event = restore_name(keeper, context.event);
	context.thread_name = restore_name(keeper, context.thread_name);
	context.input = restore_name(keeper, context.input);
	return remember(keeper, kept, intern_context(keeper->dictionary, context));
}

void keep_ids(struct keeper *keeper, context_id *context, frame_id *frames, size_t depth)
{
	if (context)
		*context = keep_context(keeper, *context);
	for (size_t i = 0; i < depth; i++)
		frames[i] = keep_frame(keeper, frames[i]);
}

void restore_ids(struct keeper *keeper, context_id *context, frame_id *frames, size_t depth)
{
	if (context)
		*context = restore_context(keeper, *context);
	for (size_t i = 0; i < depth; i++)
		frames[i] = restore_frame(keeper, frames[i]);
}

/* The numbers are varints, and the frames' kept ids are as in memory. */
void keep_sample(struct keeper *keeper, const struct sample *sample, struct buffer *out)
{
	uint64_t numbers[SAMPLE_NUMBERS] = {
		sample->time,
		sample->weight,
		sample->count,
		(uint64_t)sample->weight_squares,
		(uint64_t)(sample->weight_squares >> 64),
		keep_context(keeper, sample->context),
		sample->depth,
	};
	char *at = buffer_reserve(out, (size_t)SAMPLE_NUMBERS * VARINT_MAX_SIZE +
					       sample->depth * sizeof(kept_id));
	for (size_t i = 0; i < SAMPLE_NUMBERS; i++)
		at = put_protobuf_varint(at, numbers[i]);
	for (size_t i = 0; i < sample->depth; i++, at += sizeof(kept_id))
		memcpy(at, &(kept_id){ keep_frame(keeper, sample->frames[i]) }, sizeof(kept_id));
	out->size = (size_t)(at - out->bytes);
}

struct sample restore_sample(struct keeper *keeper, struct text *bytes)
{
	struct cursor cursor = cursor_over(*bytes);
	struct sample sample = { .time = protobuf_varint(&cursor) };
	sample.weight = protobuf_varint(&cursor);
	sample.count = protobuf_varint(&cursor);
	sample.weight_squares = protobuf_varint(&cursor);
	sample.weight_squares |= (uint128)protobuf_varint(&cursor) << 64;
	sample.context = (kept_id)protobuf_varint(&cursor);
	sample.depth = (uint32_t)protobuf_varint(&cursor);
	size_t size = sample.depth * sizeof(kept_id);
	ARRAY_RESERVE(keeper->stack, sample.depth);
	memcpy(keeper->stack.items, bytes->at + cursor.at, size);
	restore_ids(keeper, &sample.context, keeper->stack.items, sample.depth);
	sample.frames = keeper->stack.items;
	*bytes = text_after(*bytes, cursor.at + size);
	return sample;
}

void prefetch_kept_sample(const struct keeper *keeper, struct text bytes)
{
	struct cursor cursor = cursor_over(bytes);
	for (size_t i = 0; i < NUMBERS_BEFORE_CONTEXT; i++)
		protobuf_varint(&cursor);
	size_t slot = protobuf_varint(&cursor) % CACHE_SLOTS;
	if (slot < keeper->restored.count)
		prefetch(&keeper->restored.items[slot]);
}

void keeper_switch(struct keeper *keeper, struct dictionary *dictionary)
{
	if (keeper->dictionary == dictionary)
		return;
	keeper->dictionary = dictionary;
	keeper->restored.count = 0;
	memo_release(&keeper->names);
	memo_release(&keeper->keys);
	memo_release(&keeper->fields);
	memo_release(&keeper->frames);
	memo_release(&keeper->contexts);
}

void keeper_release(struct keeper *keeper)
{
	struct dictionary *dictionary = keeper->dictionary;
	keeper_switch(keeper, NULL);
	spool_release(&keeper->spool);
	free(keeper->restored.items);
	free(keeper->stack.items);
	*keeper = (struct keeper){ .dictionary = dictionary };
}

size_t reset_keeping(struct dictionary *dictionary, const struct id_holder *holders, size_t count)
{
	struct keeper keeper = { .dictionary = dictionary };
	size_t held = 0;
	for (size_t i = 0; i < count; i++)
		held += holders[i].visit(holders[i].owner, &keeper, keep_ids);
	dictionary_reset(dictionary);
	for (size_t i = 0; i < count; i++)
		holders[i].visit(holders[i].owner, &keeper, restore_ids);
	keeper_release(&keeper);
	return held;
}
