#include "frames/find/marker_frames.h"

#include "stream/short_name.h"

/* How long well-known markers wait for a buffer or a present, which would be better evidence. */
#define FALLBACK_DELAY (LONGEST_HOLD / 2)
#define LIVE_FALLBACK_DELAY (1200 * MILLISECOND)

struct match {
	struct span span;
	int64_t tid;
	bool is_partial;
};

struct marker_series {
	struct process *process;     /* NULL before the first match ends */
	struct buffer name;	     /* of its first frame, without numbers */
	struct app_surface *surface; /* NULL before that is written */
	QUEUE(struct match) matches; /* not yet written, in the order of their beginnings */
	size_t open;		     /* matches on its thread's stack */
	uint64_t open_since;	     /* the outermost of them */
	uint64_t latest_begin;	     /* of all matches so far */
	uint64_t written_begin;	     /* of the last that was written, plus one */
	bool is_async, has_lengths;
};

static struct marker_series *series_with_key(struct marker_frames *frames, int64_t id,
					     bool is_async)
{
	int64_t key[] = { id, is_async };
	uint32_t index = tuple_table_intern(&frames->keys, key, sizeof(key));
	ARRAY_EXTEND(frames->series, (size_t)index + 1);
	frames->series.items[index].is_async = is_async;
	return &frames->series.items[index];
}

static struct marker_series *series_of(struct marker_frames *frames,
				       const struct app_thread *thread)
{
	struct marker_series *series = series_with_key(frames, thread->tid, false);
	ARRAY_EXTEND(frames->series_of_thread, thread->index + 1);
	frames->series_of_thread.items[thread->index] =
		(uint32_t)(series - frames->series.items) + 1;
	return series;
}

void marker_frames_note_stack(struct marker_frames *frames, struct app_thread *thread,
			      uint64_t time, size_t matches)
{
	uint32_t known = thread->index < frames->series_of_thread.count
				 ? frames->series_of_thread.items[thread->index]
				 : 0;
	if (!known && !matches)
		return;
	struct marker_series *series =
		known ? &frames->series.items[known - 1] : series_of(frames, thread);
	if (!series->open)
		series->open_since = time;
	series->open = matches;
}

/* Named after the first match, and after the thread too when the process has that name already. */
static struct app_surface *new_surface(struct marker_frames *frames, struct surfaces *surfaces,
				       const struct marker_series *series, int64_t tid)
{
	struct process *process = series->process;
	struct app_surface *surface = surface_named(surfaces, process, buffer_text(&series->name));
	ARRAY_EXTEND(frames->surface_is_taken, surface->index + 1);
	if (frames->surface_is_taken.items[surface->index]) {
		struct buffer name = { 0 };
		buffer_printf(&name, "%.*s (thread %" PRId64 ")", TEXT_ARG(surface->name), tid);
		surface = surface_named(surfaces, process, buffer_text(&name));
		buffer_release(&name);
	} else {
		frames->surface_is_taken.items[surface->index] = true;
	}
	return surface;
}

/* Instants have no span of their own, so each frame lasts from one to the next. */
static void add_instant(struct marker_series *series, struct match match)
{
	if (series->latest_begin && series->latest_begin < match.span.begin) {
		match.span.begin = series->latest_begin;
		QUEUE_INSERT(series->matches, span.begin, match);
	}
	series->latest_begin = match.span.end;
}

static void add_match(struct marker_frames *frames, struct marker_series *series,
		      struct match match)
{
	if (match.is_partial && series->latest_begin > match.span.begin) {
		frames->left_out++;
		return;
	}
	series->latest_begin = MAX(series->latest_begin, match.span.begin);
	if (!series->is_async) {
		if (series->written_begin > match.span.begin) {
			frames->left_out++; /* it lasted so long that those inside it were written
					     */
			return;
		}
		while (QUEUE_SIZE(series->matches) &&
		       QUEUE_BACK(series->matches)->span.begin >= match.span.begin)
			series->matches.count--;
	}
	QUEUE_INSERT(series->matches, span.begin, match);
}

void marker_frames_add(struct marker_frames *frames, struct surfaces *surfaces,
		       const struct marker *marker)
{
	int64_t pid = marker->process->pid;
	int64_t tid = context_of(surfaces->stage->view->dictionary, marker->sample->context)->tid;
	struct marker_series *series = marker->thread ? series_of(frames, marker->thread)
						      : series_with_key(frames, pid, true);
	struct match match = { marker->span, tid == NO_ID ? pid : tid, marker->is_partial };
	bool has_length = match.span.end > match.span.begin;
	const struct match *first = QUEUE_FRONT(series->matches);
	if (!series->surface && (!first || first->span.begin >= match.span.begin)) {
		series->name.size = 0;
		buffer_add(&series->name, short_marker_name(marker->name));
	}
	series->process = marker->process;
	if (!frames->first_end)
		frames->first_end = match.span.end;
	series->has_lengths |= has_length;
	if (has_length) {
		series->open -= series->open != 0;
		add_match(frames, series, match);
	} else if (!series->has_lengths && !series->open && !match.is_partial) {
		add_instant(series, match);
	}
}

static bool is_superseded(const struct marker_frames *frames, const struct surfaces *surfaces,
			  const struct marker_series *series)
{
	return frames->is_fallback &&
	       (series->process->has_screen ||
		(surfaces->has_android_screen &&
		 text_starts_with(buffer_text(&series->name), "Choreographer#")));
}

static bool is_settled(const struct marker_frames *frames, const struct surfaces *surfaces,
		       const struct marker_series *series, const struct match *match)
{
	uint64_t delay = surfaces->search->is_live ? LIVE_FALLBACK_DELAY : FALLBACK_DELAY;
	if (frames->is_fallback && !has_settled(surfaces, frames->first_end, delay))
		return false;
	if (series->open && series->open_since <= match->span.begin &&
	    !has_settled(surfaces, series->open_since, LONGEST_HOLD))
		return false;
	return has_settled(surfaces, match->span.end,
			   match->is_partial ? LONGEST_HOLD : SETTLING_TIME);
}

static void write_settled(struct marker_frames *frames, struct surfaces *surfaces,
			  struct marker_series *series)
{
	for (struct match *match; (match = QUEUE_FRONT(series->matches));
	     QUEUE_POP(series->matches)) {
		if (is_superseded(frames, surfaces, series))
			continue;
		if (match->is_partial && series->latest_begin > match->span.begin) {
			frames->left_out++;
			continue;
		}
		if (!is_settled(frames, surfaces, series, match))
			return;
		struct frame_facts frame = loop_frame(SOURCE_MARKER, match->tid, match->span);
		frame.is_unfinished = match->is_partial;
		if (!series->surface)
			series->surface = new_surface(frames, surfaces, series, match->tid);
		add_frame(surfaces, series->surface, frame);
		series->written_begin = match->span.begin + 1;
	}
}

/* A match that is on no stack gives no sign until it ends, so it may have begun with the last. */
static uint64_t next_begin(const struct marker_series *series)
{
	if (series->open)
		return MAX(series->open_since, series->written_begin);
	return series->is_async || !series->has_lengths ? series->latest_begin : NO_TIME;
}

uint64_t marker_frames_advance(struct marker_frames *frames, struct surfaces *surfaces)
{
	uint64_t earliest = NO_TIME;
	for (size_t i = 0; i < frames->series.count; i++) {
		struct marker_series *series = &frames->series.items[i];
		write_settled(frames, surfaces, series);
		if (QUEUE_SIZE(series->matches))
			earliest = MIN(earliest, QUEUE_FRONT(series->matches)->span.begin);
		if (series->open || (series->process && !is_superseded(frames, surfaces, series)))
			earliest = MIN(earliest, held_since(surfaces, next_begin(series)));
	}
	return earliest;
}

void marker_frames_finish(struct marker_frames *frames, const struct surfaces *surfaces)
{
	if (frames->left_out && !(frames->is_fallback && surfaces->has_android_screen))
		note("left out %" PRIu64
		     " frame marker%s whose end is missing; check that the program "
		     "ends each marker that it begins, and that the trace lost no events",
		     frames->left_out, frames->left_out == 1 ? "" : "s");
	for (size_t i = 0; i < frames->series.count; i++) {
		free(frames->series.items[i].matches.items);
		buffer_release(&frames->series.items[i].name);
	}
	free(frames->series.items);
	free(frames->series_of_thread.items);
	free(frames->surface_is_taken.items);
	tuple_table_release(&frames->keys);
}
