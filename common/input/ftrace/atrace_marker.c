#include "input/ftrace/atrace_marker.h"

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000, FLOAT_PRECISION_BITS = 24 };

static void add_clock_sync(struct text fact, uint64_t time, struct trace_clocks *clocks)
{
	struct clock_reading reading = { .time = time };
	double seconds;
	if (text_take_prefix(&fact, "parent_ts=") && parse_double(fact, &seconds) && seconds >= 0 &&
	    seconds < (double)UINT32_MAX) {
		/* atrace rounds it to a float twice, and writes it a little later. */
		reading.clock = TRACE_CLOCK_MONOTONIC;
		reading.value = (uint64_t)(seconds * NS_PER_SECOND + 0.5);
		reading.error = 2 * (reading.value >> FLOAT_PRECISION_BITS) + NS_PER_MS / 10;
	} else if (text_take_prefix(&fact, "realtime_ts=") && parse_decimal(fact, &reading.value) &&
		   reading.value < UINT64_MAX / NS_PER_MS) {
		reading.clock = TRACE_CLOCK_REALTIME;
		reading.value *= NS_PER_MS;
		reading.error = NS_PER_MS;
	} else {
		return;
	}
	ARRAY_PUSH(clocks->readings, reading);
}

/* Removes and returns what follows the last bar; empty when there is none. */
static struct text take_last_field(struct text *fields)
{
	size_t start = fields->size;
	while (start && fields->at[start - 1] != '|')
		start--;
	struct text last = text_after(*fields, start);
	fields->size = start ? start - 1 : 0;
	return last;
}

static bool take_cookie(struct text *fields, struct trace_event *event)
{
	struct text digits = take_last_field(fields);
	int64_t negative;
	if (parse_decimal(digits, &event->cookie))
		return true;
	if (!parse_signed(digits, &negative))
		return false;
	event->cookie = (uint64_t)negative;
	return true;
}

/* "name|value", perhaps with a category after it, or with bars in the name. */
static bool parse_counter(struct text fields, struct trace_event *event)
{
	for (int tries = 0; tries < 2; tries++) {
		struct text value = take_last_field(&fields);
		int64_t whole;
		event->name = fields;
		if (fields.size && parse_signed(value, &whole)) {
			event->value = (double)whole;
			return true;
		}
		if (fields.size && parse_double(value, &event->value))
			return true;
	}
	return false;
}

static enum trace_event_kind parse_fields(char letter, struct text fields,
					  struct trace_event *event)
{
	switch (letter) {
	case 'B':
	case 'I':
		event->name = fields;
		return letter == 'B' ? TRACE_BEGIN : TRACE_INSTANT;
	case 'N':
		event->track = text_take_until(&fields, '|');
		event->name = fields;
		return event->track.size && fields.size ? TRACE_INSTANT : TRACE_OTHER;
	case 'C':
		return parse_counter(fields, event) ? TRACE_COUNTER : TRACE_OTHER;
	case 'S':
	case 'F':
		if (!take_cookie(&fields, event) || !fields.size)
			return TRACE_OTHER;
		event->scope = event->name = fields;
		return letter == 'S' ? TRACE_ASYNC_BEGIN : TRACE_ASYNC_END;
	case 'G':
	case 'H':
		if (!take_cookie(&fields, event) || !fields.size)
			return TRACE_OTHER;
		event->scope = event->track = text_take_until(&fields, '|');
		event->name = fields;
		return letter == 'G' ? TRACE_ASYNC_BEGIN : TRACE_ASYNC_END;
	default:
		return TRACE_OTHER;
	}
}

void parse_atrace_marker(struct text payload, struct trace_event *event,
			 struct trace_clocks *clocks)
{
	while (payload.size &&
	       (payload.at[payload.size - 1] == '\n' || !payload.at[payload.size - 1]))
		payload.size--;
	event->kind = TRACE_OTHER;
	if (payload.size != 1 && (payload.size < 2 || payload.at[1] != '|')) {
		if (clocks && text_take_prefix(&payload, "trace_event_clock_sync: "))
			add_clock_sync(payload, event->time, clocks);
		return;
	}
	char letter = payload.at[0];
	struct text fields = text_after(payload, MIN(payload.size, 2));
	int64_t pid = 0;
	bool has_pid = parse_signed(text_take_until(&fields, '|'), &pid) && pid >= 0;
	if (letter == 'E')
		event->kind = TRACE_END;
	else if (has_pid)
		event->kind = parse_fields(letter, fields, event);
	if (event->kind == TRACE_OTHER)
		event->track = TEXT("");
	else if (event->kind >= TRACE_ASYNC_BEGIN || event->track.size ||
		 (has_pid && pid && event->pid == NO_ID))
		event->pid = pid;
}
