#include "base/buffer.h"

#include <stdio.h>

#include "base/memory.h"

char *buffer_reserve(struct buffer *buffer, size_t size)
{
	if (size > buffer->capacity - buffer->size || !buffer->bytes)
		buffer->bytes =
			array_grow(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
	return buffer->bytes + buffer->size;
}

void buffer_add(struct buffer *buffer, struct text text)
{
	if (text.size)
		memcpy(buffer_reserve(buffer, text.size), text.at, text.size);
	buffer->size += text.size;
}

void buffer_add_byte(struct buffer *buffer, char byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer->size++;
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	enum { USUAL_SIZE = 128 };
	va_list again;
	va_copy(again, arguments);
	int size = vsnprintf(buffer_reserve(buffer, USUAL_SIZE), USUAL_SIZE, format, arguments);
	if (size < 0)
		fail("out of memory");
	if (size >= USUAL_SIZE)
		vsnprintf(buffer_reserve(buffer, (size_t)size + 1), (size_t)size + 1, format,
			  again);
	va_end(again);
	buffer->size += (size_t)size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

struct text buffer_text(const struct buffer *buffer)
{
	return (struct text){ buffer->bytes ? buffer->bytes : "", buffer->size };
}

const char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->bytes;
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}
