#include "output/svg/names.h"

#include <inttypes.h>

#include "base/quantity.h"
#include "stream/fields.h"
#include "stream/short_name.h"
#include "stream/timed.h"

struct text frame_name(const struct dictionary *dictionary, const struct frame *frame)
{
	struct text symbol = name_text(dictionary, frame->symbol);
	return frame_is_marker(dictionary, frame) ? short_marker_name(symbol) : symbol;
}

void add_thread_place(struct buffer *out, int64_t tid, int64_t pid, struct text process)
{
	if (tid != NO_ID && tid == pid)
		buffer_add(out, TEXT("main thread"));
	else if (tid != NO_ID)
		buffer_printf(out, "thread %" PRId64, tid);
	if (!process.size && pid == NO_ID)
		return;
	buffer_add(out, tid == NO_ID ? TEXT("a thread of ") : TEXT(" of "));
	buffer_add(out, process);
	if (pid != NO_ID)
		buffer_printf(out, process.size ? " (pid %" PRId64 ")" : "pid %" PRId64, pid);
}

void add_thread_name(struct buffer *out, const struct dictionary *dictionary,
		     const struct context *context)
{
	name_id process = fields_find(dictionary, context->fields, KEY_PROCESS);
	size_t start = out->size;
	if (!context->thread_name)
		add_thread_place(out, context->tid, context->pid,
				 process ? name_text(dictionary, process) : TEXT(""));
	if (out->size == start)
		buffer_add(out, name_text(dictionary, context->thread_name));
}

void add_picture_duration(struct buffer *out, double nanoseconds)
{
	add_duration(out, nanoseconds);
	if (text_ends_with(buffer_text(out), "us")) {
		out->size -= 2;
		buffer_add(out, TEXT("µs"));
	}
}

void add_round_value(struct buffer *out, double value, bool is_time)
{
	static const char *const units[2][4] = { { "", " k", " M", " G" },
						 { " ns", " µs", " ms", " s" } };
	double scaled = value;
	size_t unit = 0;
	for (; scaled >= 1000 && unit < 3; unit++)
		scaled /= 1000;
	buffer_printf(out, "%.10g%s", scaled, value > 0 ? units[is_time][unit] : "");
}

uint64_t round_step(uint64_t value)
{
	uint64_t power = 1;
	while (5 * power < value)
		power *= 10;
	return value <= power ? power : value <= 2 * power ? 2 * power : 5 * power;
}
