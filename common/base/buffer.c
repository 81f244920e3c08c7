#include "base/buffer.h"

#include <stdio.h>

#include "base/memory.h"

void buffer_grow(struct buffer *buffer, size_t size)
{
	buffer->bytes = array_grow(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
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
