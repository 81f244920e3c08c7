/* The `lost_situation:` record, whose presence says that a segment is whole. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* A record with no fields, which says that any of a trace's data may be missing. */
#define INCOMPLETE_RECORD "incomplete"

/* One whose last number cannot be cut short unnoticed. */
void build_closing_record(struct buffer *record, uint64_t samples, uint64_t lost);
/* Whether a record that ends the input has all of its fields. A final LF is not needed. */
bool closing_record_is_whole(struct text record);
