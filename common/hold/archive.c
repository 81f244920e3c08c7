/*
 * An entry is its size and then its bytes, at the offset that its ticket gives. A frame or context
 * is its struct, with tickets for names and a count for the fields, and then those fields.
 */
#include "hold/archive.h"

#include "base/limits.h"
#include "stream/fields.h"

enum { ALIGNMENT = 8, MOST_REDEEMED = 1 << 18 };

static ticket add_entry(struct archive *archive, struct text head, struct text rest)
{
	struct store *store = &archive->store;
	uint64_t number = store_size(store) / ALIGNMENT + 1;
	if (number > UINT32_MAX)
		fail("the names in one segment pass the limit of 32 GB; take a part with "
		     "sp-window");
	uint32_t size = (uint32_t)(head.size + rest.size);
	size_t padded = (size_t)round_up(sizeof(size) + size, ALIGNMENT);
	char *at = buffer_reserve(&store->tail, padded);
	memset(at + padded - ALIGNMENT, 0, ALIGNMENT);
	memcpy(at, &size, sizeof(size));
	put_text(put_text(at + sizeof(size), head), rest);
	store->tail.size += padded;
	store_written(store);
	return (ticket)number;
}

static struct text read_entry(struct archive *archive, ticket entry)
{
	uint64_t offset = (uint64_t)(entry - 1) * ALIGNMENT;
	uint32_t size;
	memcpy(&size, store_read(&archive->store, offset, sizeof(size)).at, sizeof(size));
	return store_read(&archive->store, offset + sizeof(size), size);
}

ticket archive_name(struct archive *archive, name_id name)
{
	uint32_t *known = memo_at(&archive->names, archive->dictionary, name);
	if (!*known)
		*known = add_entry(archive, name_text(archive->dictionary, name), TEXT(""));
	return *known;
}

/* `head` is the struct in which `fields` lies. */
static ticket add_with_fields(struct archive *archive, struct text head, fields_id *fields)
{
	struct field list[LIMIT_FIELDS];
	*fields = (fields_id)fields_list(archive->dictionary, *fields, list);
	for (size_t i = 0; i < *fields; i++)
		list[i].value = archive_name(archive, list[i].value);
	return add_entry(archive, head, (struct text){ (char *)list, *fields * sizeof(*list) });
}

ticket archive_frame(struct archive *archive, frame_id id)
{
	uint32_t *known = memo_at(&archive->frames, archive->dictionary, id);
	if (!*known) {
		struct frame frame = *frame_of(archive->dictionary, id);
		frame.file = archive_name(archive, frame.file);
		frame.symbol = archive_name(archive, frame.symbol);
		*known = add_with_fields(archive, (struct text){ (char *)&frame, sizeof(frame) },
					 &frame.fields);
	}
	return *known;
}

ticket archive_context(struct archive *archive, context_id id)
{
	uint32_t *known = memo_at(&archive->contexts, archive->dictionary, id);
	if (!*known) {
		struct context context = *context_of(archive->dictionary, id);
		context.event = archive_name(archive, context.event);
		context.thread_name = archive_name(archive, context.thread_name);
		context.input = archive_name(archive, context.input);
		*known =
			add_with_fields(archive, (struct text){ (char *)&context, sizeof(context) },
					&context.fields);
	}
	return *known;
}

static bool recall(struct archive *archive, ticket entry, uint32_t *id)
{
	if (dictionary_was_reset(archive->dictionary, &archive->watch) ||
	    archive->redeemed.count >= MOST_REDEEMED) {
		tuple_table_release(&archive->redeemed);
		archive->ids.count = 0;
	}
	if (!tuple_table_find(&archive->redeemed, &entry, sizeof(entry), id))
		return false;
	*id = archive->ids.items[*id];
	return true;
}

static uint32_t remember(struct archive *archive, ticket entry, uint32_t id)
{
	tuple_table_intern(&archive->redeemed, &entry, sizeof(entry));
	ARRAY_PUSH(archive->ids, id);
	return id;
}

name_id redeem_name(struct archive *archive, ticket name)
{
	uint32_t id;
	if (recall(archive, name, &id))
		return id;
	return remember(archive, name, intern_name(archive->dictionary, read_entry(archive, name)));
}

/* Fills the struct at `head`, and returns its fields. */
static fields_id read_with_fields(struct archive *archive, ticket entry, void *head, size_t size)
{
	struct field list[LIMIT_FIELDS];
	struct text bytes = read_entry(archive, entry);
	memcpy(head, bytes.at, size);
	memcpy(list, bytes.at + size, bytes.size - size);
	fields_id fields = 0;
	for (size_t i = 0; i < (bytes.size - size) / sizeof(*list); i++) {
		list[i].previous = fields;
		list[i].value = redeem_name(archive, list[i].value);
		fields = intern_field(archive->dictionary, list[i]);
	}
	return fields;
}

frame_id redeem_frame(struct archive *archive, ticket entry)
{
	uint32_t id;
	if (recall(archive, entry, &id))
		return id;
	struct frame frame;
	fields_id fields = read_with_fields(archive, entry, &frame, sizeof(frame));
	frame.fields = fields;
	frame.file = redeem_name(archive, frame.file);
	frame.symbol = redeem_name(archive, frame.symbol);
	return remember(archive, entry, intern_frame(archive->dictionary, frame));
}

context_id redeem_context(struct archive *archive, ticket entry)
{
	uint32_t id;
	if (recall(archive, entry, &id))
		return id;
	struct context context;
	fields_id fields = read_with_fields(archive, entry, &context, sizeof(context));
	context.fields = fields;
	context.event = redeem_name(archive, context.event);
	context.thread_name = redeem_name(archive, context.thread_name);
	context.input = redeem_name(archive, context.input);
	return remember(archive, entry, intern_context(archive->dictionary, context));
}

void archive_release(struct archive *archive)
{
	store_release(&archive->store);
	memo_release(&archive->names);
	memo_release(&archive->frames);
	memo_release(&archive->contexts);
	tuple_table_release(&archive->redeemed);
	free(archive->ids.items);
}
