/* A growable run of bytes, empty when zeroed. */
#pragma once

#include "base/diagnostics.h"
#include "base/text.h"

struct buffer {
	char *bytes;
	size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t size);

/* Room for `size` more bytes; add what you use to buffer->size. */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
	if (size > buffer->capacity - buffer->size || !buffer->bytes)
		buffer_grow(buffer, size);
	return buffer->bytes + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, struct text text)
{
	if (text.size)
		memcpy(buffer_reserve(buffer, text.size), text.at, text.size);
	buffer->size += text.size;
}

static inline void buffer_add_byte(struct buffer *buffer, char byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer->size++;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) VPRINTF_LIKE(2);

/* Views that last until the buffer next changes. */
static inline struct text buffer_text(const struct buffer *buffer)
{
	return (struct text){ buffer->bytes ? buffer->bytes : "", buffer->size };
}

const char *buffer_string(struct buffer *buffer);

/* Frees the bytes and leaves the buffer empty. */
void buffer_release(struct buffer *buffer);
