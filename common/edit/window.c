#include "edit/window.h"

#include "base/quantity.h"

struct window_end {
	bool is_given, is_absolute;
	uint64_t time;
	struct pattern *marker;
	bool takes_last, is_found;
};

struct window {
	const struct stream_view *view;
	struct window_settings settings;
	struct window_end from, to;
};

static struct window_end parse_end(struct stream_view *view, struct window_end_settings typed,
				   const char *const options[3])
{
	int given = !!typed.time + !!typed.first + !!typed.last;
	if (given > 1)
		fail("give only one of %s, %s and %s", options[0], options[1], options[2]);
	struct window_end end = { .is_given = given, .takes_last = typed.last != NULL };
	if (typed.first || typed.last) {
		end.marker = pattern_compile(view, text_of(typed.last ? typed.last : typed.first),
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

struct window *window_create(struct stream_view *view, const struct window_settings *settings)
{
	if (settings->has_head && settings->has_tail)
		fail("give only one of --head and --tail; --skip moves the start");
	struct window *window = NEW(struct window);
	window->view = view;
	window->settings = *settings;
	window->from = parse_end(view, settings->from,
				 (const char *[]){ "--from", "--from-first", "--from-last" });
	window->to = parse_end(view, settings->to,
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
	note_marker(&window->to, sample, sample_end(window->view->dictionary, sample));
}

/* Says which segment a message is about, unless it is the first. */
static void add_segment_place(struct buffer *message, const struct stream_view *view)
{
	if (view->segment.number > 1)
		buffer_printf(message, "segment %" PRIu64 " (%s): ", view->segment.number,
			      view->input);
}

void fail_missing_marker(const struct stream_view *view, const struct pattern *marker)
{
	pattern_check_fields(marker);
	struct buffer message = { 0 };
	add_segment_place(&message, view);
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
		fail_missing_marker(window->view, end->marker);
	if (end->marker)
		pattern_check_fields(end->marker);
	end->is_found = false;
	if (!end->is_given)
		return otherwise;
	return end->is_absolute ? end->time : later_by(window->view->segment.span.begin, end->time);
}

static void add_offset(struct buffer *out, uint64_t time, uint64_t start)
{
	buffer_add(out, time < start ? TEXT("-") : TEXT(""));
	add_duration(out, (double)(MAX(time, start) - MIN(time, start)));
}

static _Noreturn void fail_empty(const struct stream_view *view, struct span window)
{
	struct span all = view->segment.span;
	struct buffer message = { 0 };
	add_segment_place(&message, view);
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
static uint64_t fit_length(const struct stream_view *view, const char *option, uint64_t wanted,
			   struct span span)
{
	uint64_t length = span.end - span.begin;
	if (length < wanted - wanted / 100) {
		struct buffer message = { 0 };
		add_segment_place(&message, view);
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
	const struct segment *segment = &window->view->segment;
	struct span all = segment->span;
	uint64_t from = resolve_end(window, &window->from, all.begin);
	uint64_t to = resolve_end(window, &window->to, all.end);
	if (!segment->has_span && !segment->has_times)
		return all;
	struct span span = { later_by(MAX(from, all.begin), settings->skip), MIN(to, all.end) };
	if (span.begin > span.end)
		fail_empty(window->view, span);
	if (settings->has_head)
		span.end = span.begin + fit_length(window->view, "--head", settings->head, span);
	if (settings->has_tail)
		span.begin = span.end - fit_length(window->view, "--tail", settings->tail, span);
	return span;
}

/* An absolute start counts only when the stream began before it, as a sample at `now` shows. */
static bool foresee_begin(const struct window *window, uint64_t now, uint64_t *begin)
{
	const struct segment *segment = &window->view->segment;
	const struct window_end *from = &window->from;
	if (from->marker) {
		*begin = from->time;
		return from->is_found;
	}
	if (segment->has_start) {
		*begin = from->is_absolute ? MAX(from->time, segment->start)
					   : later_by(segment->start, from->time);
		return true;
	}
	*begin = from->time;
	return from->is_absolute && now <= from->time;
}

bool window_is_narrowed(const struct window *window)
{
	const struct window_settings *settings = &window->settings;
	return window->from.is_given || window->to.is_given || settings->skip ||
	       settings->has_head || settings->has_tail;
}

bool window_may_stream(const struct window *window, bool is_sliced)
{
	const struct window_settings *settings = &window->settings;
	const struct segment *segment = &window->view->segment;
	bool has_waits = segment->trace_offcpu || segment->is_traced;
	/* A wait comes at its end, long after the time at which it matches or crosses a boundary.
	 */
	return (window_is_narrowed(window) || is_sliced) && segment->decoded &&
	       !settings->has_tail && !window->from.takes_last && !window->to.marker &&
	       (window->to.is_absolute || !window->to.is_given || segment->has_start) &&
	       !(has_waits && (window->from.marker || is_sliced));
}

bool window_foresee(const struct window *window, uint64_t now, struct span *span)
{
	const struct window_end *to = &window->to;
	if (!foresee_begin(window, now, &span->begin))
		return false;
	span->begin = later_by(span->begin, window->settings.skip);
	span->end = UINT64_MAX;
	if (to->is_given)
		span->end = to->is_absolute ? to->time
					    : later_by(window->view->segment.start, to->time);
	if (window->settings.has_head)
		span->end = MIN(span->end, later_by(span->begin, window->settings.head));
	return true;
}

bool window_awaits_match(const struct window *window)
{
	return window->from.marker && !window->from.is_found;
}
