#include "edit/window.h"

#include "base/quantity.h"

struct window_end {
	bool is_given, is_absolute;
	uint64_t time;
	struct pattern *marker;
	bool takes_last, is_found;
};

struct window {
	const struct stream_reader *reader;
	struct window_settings settings;
	struct window_end from, to;
};

static struct window_end parse_end(struct stream_reader *reader, struct window_end_settings typed,
				   const char *const options[3])
{
	int given = !!typed.time + !!typed.first + !!typed.last;
	if (given > 1)
		fail("give only one of %s, %s and %s", options[0], options[1], options[2]);
	struct window_end end = { .is_given = given, .takes_last = typed.last != NULL };
	if (typed.first || typed.last) {
		end.marker = pattern_compile(reader, text_of(typed.last ? typed.last : typed.first),
					     options[1 + end.takes_last]);
		end.is_absolute = true;
	} else if (typed.time && typed.time[0] == '@') {
		end.is_absolute = true;
		if (!parse_decimal(text_of(typed.time + 1), &end.time))
			fail("%s: '%s' is not @ and a whole number of nanoseconds", options[0],
			     typed.time);
	} else if (typed.time) {
		end.time = parse_duration(options[0], typed.time);
	}
	return end;
}

struct window *window_create(struct stream_reader *reader, const struct window_settings *settings)
{
	if (settings->has_head && settings->has_tail)
		fail("give only one of --head and --tail; --skip moves the start");
	struct window *window = NEW(struct window);
	window->reader = reader;
	window->settings = *settings;
	window->from = parse_end(reader, settings->from,
				 (const char *[]){ "--from", "--from-first", "--from-last" });
	window->to = parse_end(reader, settings->to,
			       (const char *[]){ "--to", "--to-first", "--to-last" });
	return window;
}

void window_destroy(struct window *window)
{
	if (window->from.marker)
		pattern_destroy(window->from.marker);
	if (window->to.marker)
		pattern_destroy(window->to.marker);
	free(window);
}

static void note_marker(struct window_end *end, const struct sample *sample, uint64_t time)
{
	bool is_better = !end->is_found || (end->takes_last ? time > end->time : time < end->time);
	if (end->marker && is_better && pattern_matches(end->marker, sample)) {
		end->is_found = true;
		end->time = time;
	}
}

void window_note_sample(struct window *window, const struct sample *sample)
{
	note_marker(&window->from, sample, sample->time);
	note_marker(&window->to, sample, sample_end(window->reader->dictionary, sample));
}

/* Says which segment a message is about, unless it is the first. */
static void add_segment_place(struct buffer *message, const struct stream_reader *reader)
{
	if (reader->segment.number > 1)
		buffer_printf(message, "segment %" PRIu64 " (%s): ", reader->segment.number,
			      stream_input_name(reader));
}

void fail_missing_marker(const struct stream_reader *reader, const struct pattern *marker)
{
	pattern_check_fields(marker);
	struct buffer message = { 0 };
	add_segment_place(&message, reader);
	pattern_add_advice(marker, &message);
	fail("%s", buffer_string(&message));
}

static uint64_t later_by(uint64_t time, uint64_t duration)
{
	return time + MIN(duration, UINT64_MAX - time);
}

static uint64_t resolve_end(const struct window *window, struct window_end *end, uint64_t otherwise)
{
	if (end->marker && !end->is_found)
		fail_missing_marker(window->reader, end->marker);
	if (end->marker)
		pattern_check_fields(end->marker);
	end->is_found = false;
	if (!end->is_given)
		return otherwise;
	return end->is_absolute ? end->time
				: later_by(window->reader->segment.span.begin, end->time);
}

static void add_offset(struct buffer *out, uint64_t time, uint64_t start)
{
	buffer_add(out, time < start ? TEXT("-") : TEXT(""));
	add_duration(out, (double)(MAX(time, start) - MIN(time, start)));
}

static _Noreturn void fail_empty(const struct stream_reader *reader, struct span window)
{
	struct span all = reader->segment.span;
	struct buffer message = { 0 };
	add_segment_place(&message, reader);
	buffer_add(&message, TEXT("the window is empty: it would run from "));
	add_offset(&message, window.begin, all.begin);
	buffer_add(&message, TEXT(" to "));
	add_offset(&message, window.end, all.begin);
	buffer_add(&message, TEXT(" of a stream that lasts "));
	add_offset(&message, all.end, all.begin);
	fail("%s (@%" PRIu64 " to @%" PRIu64 "); start it earlier or end it later",
	     buffer_string(&message), all.begin, all.end);
}

/* A span much shorter than was asked for would make a later --frames N wrong. */
static uint64_t fit_length(const struct stream_reader *reader, const char *option, uint64_t wanted,
			   struct span span)
{
	uint64_t length = span.end - span.begin;
	if (length < wanted - wanted / 100) {
		struct buffer message = { 0 };
		add_segment_place(&message, reader);
		buffer_printf(&message, "%s asks for ", option);
		add_duration(&message, (double)wanted);
		buffer_add(&message, TEXT(", and the window holds only "));
		add_duration(&message, (double)length);
		warning("%s; all of it is kept", buffer_string(&message));
		buffer_release(&message);
	}
	return MIN(wanted, length);
}

struct span window_resolve(struct window *window)
{
	const struct window_settings *settings = &window->settings;
	const struct segment *segment = &window->reader->segment;
	struct span all = segment->span;
	uint64_t from = resolve_end(window, &window->from, all.begin);
	uint64_t to = resolve_end(window, &window->to, all.end);
	if (!segment->has_span && !segment->has_times)
		return all;
	struct span span = { later_by(MAX(from, all.begin), settings->skip), MIN(to, all.end) };
	if (span.begin > span.end)
		fail_empty(window->reader, span);
	if (settings->has_head)
		span.end = span.begin + fit_length(window->reader, "--head", settings->head, span);
	if (settings->has_tail)
		span.begin = span.end - fit_length(window->reader, "--tail", settings->tail, span);
	return span;
}

bool clip_sample(const struct dictionary *dictionary, struct span span, struct sample *sample)
{
	uint64_t end = sample_end(dictionary, sample);
	if (sample->time >= span.begin && end <= span.end)
		return true;
	uint64_t begin = MAX(sample->time, span.begin);
	end = MIN(end, span.end);
	if (begin >= end)
		return false;
	sample->time = begin;
	sample->weight = end - begin;
	sample->weight_squares = 0;
	return true;
}

bool next_clipped_sample(struct spool *spool, const struct dictionary *dictionary, struct span span,
			 struct sample *sample)
{
	for (struct stream_item item; spool_read(spool, &item);) {
		if (item.kind == ITEM_SAMPLE && clip_sample(dictionary, span, &item.sample)) {
			*sample = item.sample;
			return true;
		}
	}
	spool_rewind(spool);
	return false;
}
