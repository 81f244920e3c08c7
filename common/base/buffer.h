/* A growable run of bytes, empty when zeroed. */
#pragma once

#include "base/diagnostics.h"
#include "base/text.h"

struct buffer {
	char *bytes;
	size_t size, capacity;
};

/* Room for `size` more bytes; add what you use to buffer->size. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, struct text text);
void buffer_add_byte(struct buffer *buffer, char byte);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));

/* Views that last until the buffer next changes. */
struct text buffer_text(const struct buffer *buffer);
const char *buffer_string(struct buffer *buffer);

/* Frees the bytes and leaves the buffer empty. */
void buffer_release(struct buffer *buffer);
