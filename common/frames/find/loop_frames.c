/*
 * The frames of a program that queues buffers in a loop of its own, as a game does. Each lasts from
 * one submission to the next, and only the gap on screen tells whether it was late.
 */
#include "frames/find/android.h"

#define SHORTEST_PAUSE (100 * MILLISECOND)
/* An idle program that draws nothing for this long has paused, whatever the vsync did. */
#define SURE_PAUSE (500 * MILLISECOND)

static uint64_t excess(uint64_t value, uint64_t base)
{
	return value - MIN(value, base);
}

/* It had nothing to draw if it did little, and either stopped asking for the vsync or took long. */
static bool is_pause(const struct android *android, const struct on_screen *last,
		     const struct queued_buffer *buffer, const struct frame_facts *frame)
{
	uint64_t length = frame->span.end - frame->span.begin;
	if (length < SHORTEST_PAUSE ||
	    excess(buffer->busy.thread, last->busy.thread) >= length / 2 ||
	    excess(buffer->busy.process, last->busy.process) >= length / 2)
		return false;
	return length >= SURE_PAUSE ||
	       (buffer->thread->has_states && last->follows_vsync && frame->period &&
		vsyncs_count(&android->vsyncs, frame->span) < length / frame->period * 3 / 4);
}

static void begin_after_pause(struct frame_facts *frame, const struct queued_buffer *buffer)
{
	bool woke_in_it = buffer->woken > frame->span.begin && buffer->woken < frame->span.end;
	frame->span.begin = woke_in_it ? buffer->woken : MAX(frame->span.begin, buffer->call.begin);
	frame->phases[0].span = frame->span;
	frame->verdict = VERDICT_ON_TIME;
}

/* The GPU works beside the loop. It is part of the frame only when it takes much longer than it
 * did. */
static void add_gpu_phase(struct frame_facts *frame, const struct on_screen *last, uint64_t ready)
{
	if (!frame->period || excess(ready, frame->span.end) <= last->gpu_wait + frame->period / 2)
		return;
	frame->phases[frame->phase_count++] =
		(struct phase){ PHASE_GPU, frame->phases[0].tid, { frame->span.end, ready } };
	frame->span.end = ready;
}

static void add_after_last(struct android *android, struct app_surface *surface,
			   const struct queued_buffer *buffer, struct frame_facts frame,
			   uint64_t ready)
{
	const struct on_screen *last = android_screen(android, surface);
	uint64_t length = frame.span.end - frame.span.begin;
	bool has_paused = is_pause(android, last, buffer, &frame);
	if (has_paused)
		begin_after_pause(&frame, buffer);
	/* With no latch, only a wait of several periods is sure to have been seen. */
	else if (frame.shown == NO_TIME && last->shown && frame.period && length > 3 * frame.period)
		frame.gap = length - frame.period / 2;
	add_gpu_phase(&frame, last, ready);
	add_shown_frame(android, surface, frame, has_paused || frame.gap);
}

void loop_frames_add(struct android *android, struct app_surface *surface,
		     const struct queued_buffer *buffer, uint64_t ready, uint64_t latch)
{
	struct on_screen *last = android_screen(android, surface);
	uint64_t end = MAX(buffer->call.end, last->end),
		 period = vsyncs_period(&android->vsyncs, end);
	struct frame_facts frame =
		loop_frame(SOURCE_BUFFERS, buffer->thread->tid, (struct span){ last->end, end });
	frame.period = period;
	/* A buffer may be latched before the GPU has finished it. It then misses refreshes until it
	 * has. */
	frame.shown = period ? latch + excess(ready, latch) / period * period : latch;
	if (last->end)
		add_after_last(android, surface, buffer, frame, ready);
	else
		*last = (struct on_screen){ .end = end,
					    .shown = latch == NO_TIME ? 0 : frame.shown,
					    .period = period };
	last->loop = buffer->thread;
	last->busy = buffer->busy;
	last->gpu_wait = excess(ready, end);
	last->follows_vsync =
		vsyncs_count(&android->vsyncs, (struct span){ excess(end, 3 * period), end });
}

uint64_t loop_frames_advance(const struct android *android)
{
	uint64_t earliest = NO_TIME;
	for (size_t i = 0; i < android->screens.count; i++) {
		const struct on_screen *last = &android->screens.items[i];
		if (last->loop && !has_settled(android->surfaces, last->end, LONGEST_HOLD))
			earliest = MIN(earliest, last->end);
	}
	return earliest;
}

/* A thread that is busy from its last buffer to the end of the trace has hung. */
void loop_frames_finish(struct android *android)
{
	for (size_t i = 0; i < android->screens.count; i++) {
		const struct on_screen *last = &android->screens.items[i];
		uint64_t length = excess(android->surfaces->end, last->end);
		if (!last->loop || length < SURE_PAUSE ||
		    last->loop->busy - last->busy.thread < length / 4 * 3 ||
		    android_thread(android, last->loop)->last_queued > last->end)
			continue;
		struct frame_facts frame =
			loop_frame(SOURCE_BUFFERS, last->loop->tid,
				   (struct span){ last->end, last->end + length });
		frame.is_unfinished = true;
		add_frame(android->surfaces, android->surfaces->all.items[i], frame);
	}
}
