/*
 * Every record but `sample:` travels as its text, in both encodings: a "NAME:" line, then indented
 * lines, each ending in LF.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

struct text record_name(struct text record);
bool record_is(struct text record, const char *name);

/* Iterates: start with `*rest` as the whole record. False after the last field. */
bool record_next_field(struct text *rest, struct text *key, struct text *value);
/* The first value of `key`. */
bool record_find(struct text record, const char *key, struct text *value);

/* Splits an unindented "KEY: VALUE" or "KEY:"; false when the line is neither. */
bool split_field(struct text line, struct text *key, struct text *value);

/* Empties the buffer and starts a record in it. */
void record_start(struct buffer *record, const char *name);
/* Writes control bytes in `value` as \xNN. */
void record_add(struct buffer *record, const char *key, struct text value);
void record_add_number(struct buffer *record, const char *key, uint64_t value);
void record_add_hex(struct buffer *record, const char *key, uint64_t value);

/* Appends `value` as a stream holds it: control bytes as \xNN, and no trailing blanks. */
void add_stream_value(struct buffer *out, struct text value);
/* Whether that would leave it as it is. */
bool is_stream_value(struct text value);
