/* Columns of numbers or text for a page's script, as JSON strings: deflated, then in base 64. */
#pragma once

#include "base/json_writer.h"
#include "base/memory.h"
#include "base/protobuf.h"

/* Varints, or any text in `bytes`. */
struct packed_column {
	const char *name;
	struct buffer bytes;
	int64_t last;
};

/* Empty when zeroed. */
struct packed {
	ARRAY(struct packed_column *) columns;
};

/* A new, empty column. `name` is borrowed. */
struct packed_column *packed_column(struct packed *packed, const char *name);

static inline void column_add(struct packed_column *column, uint64_t value)
{
	add_protobuf_varint(&column->bytes, value);
}

/* For values that lie near the one before. */
static inline void column_add_change(struct packed_column *column, int64_t value)
{
	int64_t change = value - column->last;
	column_add(column, change < 0 ? 2 * (uint64_t)-change - 1 : 2 * (uint64_t)change);
	column->last = value;
}

/* Writes an object with a member for each column, and leaves `packed` empty. */
void packed_write(struct packed *packed, struct json_writer *json, const char *key);
void packed_release(struct packed *packed);
