#include "output/svg/packed.h"

#include <stdatomic.h>
#include <zlib.h>

#include "os/thread.h"

enum { DEFLATE_LEVEL = 1, LEAST_SHARED_BYTES = 1 << 20 };

struct job {
	const struct packed_column *column;
	Bytef *deflated;
	uLongf size;
	int status;
};

struct jobs {
	ARRAY(struct job) list;
	atomic_size_t taken;
};

struct packed_column *packed_column(struct packed *packed, const char *name)
{
	struct packed_column *column = NEW(struct packed_column);
	column->name = name;
	ARRAY_PUSH(packed->columns, column);
	return column;
}

static void *deflate_columns(void *argument)
{
	struct jobs *jobs = argument;
	for (size_t i; (i = jobs->taken++) < jobs->list.count;) {
		struct job *job = &jobs->list.items[i];
		struct text bytes = buffer_text(&job->column->bytes);
		job->status = compress2(job->deflated, &job->size, (const Bytef *)bytes.at,
					(uLong)bytes.size, DEFLATE_LEVEL);
	}
	return NULL;
}

static void add_base64(struct buffer *out, const unsigned char *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	char *at = buffer_reserve(out, size / 3 * 4 + 4);
	for (size_t i = 0; i < size; i += 3) {
		size_t count = MIN(size - i, 3);
		unsigned bits = 0;
		for (size_t j = 0; j < count; j++)
			bits |= (unsigned)bytes[i + j] << (16 - 8 * j);
		for (size_t j = 0; j <= count; j++)
			*at++ = digits[bits >> (18 - 6 * j) & 63];
	}
	out->size = (size_t)(at - out->bytes);
}

void packed_write(struct packed *packed, struct json_writer *json, const char *key)
{
	struct jobs jobs = { 0 };
	size_t bytes = 0;
	for (size_t i = 0; i < packed->columns.count; i++) {
		const struct packed_column *column = packed->columns.items[i];
		uLong room = compressBound((uLong)column->bytes.size);
		ARRAY_PUSH(jobs.list, (struct job){ column, reallocate(NULL, room, 1), room, 0 });
		bytes += column->bytes.size;
	}
	pthread_t helper;
	bool is_shared =
		bytes >= LEAST_SHARED_BYTES && thread_start(&helper, deflate_columns, &jobs);
	deflate_columns(&jobs);
	if (is_shared)
		pthread_join(helper, NULL);

	json_open(json, key, '{');
	for (size_t i = 0; i < jobs.list.count; i++) {
		const struct job *job = &jobs.list.items[i];
		if (job->status != Z_OK)
			fail("cannot compress the picture's data: %s", zError(job->status));
		json_gap(json, "\n");
		json_raw(json, job->column->name, TEXT("\""));
		add_base64(json->out, job->deflated, job->size);
		buffer_add_byte(json->out, '"');
		free(job->deflated);
	}
	json_close(json, '}');
	free(jobs.list.items);
	packed_release(packed);
}

void packed_release(struct packed *packed)
{
	for (size_t i = 0; i < packed->columns.count; i++) {
		buffer_release(&packed->columns.items[i]->bytes);
		free(packed->columns.items[i]);
	}
	free(packed->columns.items);
	*packed = (struct packed){ 0 };
}
