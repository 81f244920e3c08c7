#include "input/ftrace/atrace_marker.h"

#define NO_MARKER "print (text that is no marker)"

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

typedef bool number_parser(struct text digits, struct trace_event *event);

static bool parse_cookie(struct text digits, struct trace_event *event)
{
	int64_t negative;
	if (parse_decimal(digits, &event->cookie))
		return true;
	if (!parse_signed(digits, &negative))
		return false;
	event->cookie = (uint64_t)negative;
	return true;
}

static bool parse_value(struct text digits, struct trace_event *event)
{
	int64_t whole;
	if (!parse_signed(digits, &whole))
		return parse_double(digits, &event->value);
	event->value = (double)whole;
	return true;
}

/* Removes and returns what follows the last `separator`; all of it when there is none. */
static struct text take_last(struct text *text, char separator)
{
	size_t start = text->size;
	while (start && text->at[start - 1] != separator)
		start--;
	struct text last = text_after(*text, start);
	text->size = start ? start - 1 : 0;
	return last;
}

/*
 * "name|number", or HiTrace's "name number", perhaps with more fields after it. The name may hold
 * bars, so it ends at the first field that is a number.
 */
static bool parse_name_and_number(struct text fields, number_parser *parse,
				  struct trace_event *event)
{
	struct text rest = fields, first = text_take_until(&rest, '|');
	while (rest.size) {
		event->name = text_between(fields.at, rest.at - 1);
		if (parse(text_take_until(&rest, '|'), event))
			return event->name.size;
	}
	event->name = text_trim_end(first);
	return parse(take_last(&event->name, ' '), event) && event->name.size;
}

/* "track|name|cookie". An end may leave the name out. */
static bool parse_on_track(struct text fields, struct trace_event *event)
{
	event->scope = event->track = text_take_until(&fields, '|');
	if (parse_name_and_number(fields, parse_cookie, event))
		return true;
	event->name = TEXT("");
	return parse_cookie(text_take_until(&fields, '|'), event);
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
		return parse_name_and_number(fields, parse_value, event) ? TRACE_COUNTER
									 : TRACE_OTHER;
	case 'S':
	case 'F':
		if (!parse_name_and_number(fields, parse_cookie, event))
			return TRACE_OTHER;
		event->scope = event->name;
		event->is_unnestable = true;
		return letter == 'S' ? TRACE_ASYNC_BEGIN : TRACE_ASYNC_END;
	case 'G':
	case 'H':
		if (!parse_on_track(fields, event) || !event->track.size)
			return TRACE_OTHER;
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
		if (!text_take_prefix(&payload, "trace_event_clock_sync: ")) {
			event->name = TEXT(NO_MARKER);
			return;
		}
		event->kind = TRACE_NO_EFFECT;
		if (clocks && event->time)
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
	if (event->kind == TRACE_OTHER) {
		event->track = TEXT("");
		event->name = TEXT(NO_MARKER);
	} else if (event->kind >= TRACE_ASYNC_BEGIN || event->track.size ||
		   (has_pid && pid && event->pid == NO_ID && !event->in_interrupt)) {
		event->pid = pid;
	}
}
