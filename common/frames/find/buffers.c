/*
 * Frames from queueBuffer. A view's frame lasts from its vsync until its buffer is ready, and has a
 * deadline. Any other, such as a game's, lasts from one submission to the next.
 */
#include "frames/find/android.h"

#define SHORTEST_PAUSE (100 * MILLISECOND)
/* An idle program that draws nothing for this long has paused, whatever the vsync did. */
#define SURE_PAUSE (500 * MILLISECOND)

/* NULL for 0, and once it has settled. */
static struct queued_buffer *buffer_with_serial(struct android *android, uint64_t serial)
{
	if (serial <= android->settled_buffers)
		return NULL;
	return QUEUE_FRONT(android->buffers) + (serial - android->settled_buffers - 1);
}

/* The call of a Surface holds that of its queue, which came first. */
void buffers_add(struct android *android, const struct marker *marker)
{
	struct android_thread *thread = android_thread(android, marker->thread);
	struct queued_buffer *buffer = buffer_with_serial(android, thread->last_buffer);
	bool is_outer = thread->last_buffer && marker->span.begin <= thread->last_queued;
	if (marker->process->pid == android->layers.compositor ||
	    (is_outer && (!buffer || marker->is_partial)))
		return;
	if (!is_outer) {
		if (buffer)
			buffer->next = marker->span.begin;
		ARRAY_PUSH(android->buffers,
			   (struct queued_buffer){ marker->thread, .previous = thread->last_buffer,
						   .next = NO_TIME });
		thread->last_buffer = android->settled_buffers + QUEUE_SIZE(android->buffers);
		buffer = QUEUE_BACK(android->buffers);
	}
	uint64_t inner = MIN(buffer->call.end - buffer->call.begin, marker->sample->weight);
	thread->last_queued = marker->span.begin;
	buffer->call = marker->span;
	buffer->is_cut = marker->is_partial;
	buffer->fence =
		thread->fence.span.begin >= marker->span.begin ? thread->fence.value : NO_ID;
	if (!marker->is_partial)
		marker->thread->busy += marker->sample->weight - inner;
	buffer->busy = busy_time_of(marker->thread);
	buffer->woken = marker->thread->woken;
	marker->process->queues_buffers = true;
}

uint64_t buffers_enclose(struct android *android, const struct marker *marker)
{
	uint64_t serial = android_thread(android, marker->thread)->last_buffer, submitted = 0;
	for (struct queued_buffer *buffer;
	     (buffer = buffer_with_serial(android, serial)) &&
	     buffer->call.begin >= marker->span.begin && buffer->role != ROLE_DRAW_FRAME;
	     serial = buffer->previous) {
		buffer->role = marker->role;
		buffer->around = (struct past_marker){ marker->span, number_in_name(marker->name),
						       marker->thread->tid, buffer->call.end };
		submitted = MAX(submitted, buffer->call.end);
	}
	return submitted;
}

/*
 * SurfaceFlinger may latch a buffer before the GPU has finished it, so being late takes both. From
 * Android 12 a frame whose turn the one `before` it has taken gets until the next, as FrameTimeline
 * has it.
 */
static enum frame_verdict_kind derive_verdict(const struct frame_facts *frame, uint64_t before)
{
	uint64_t half = frame->period / 2;
	bool is_ready = frame->span.end <= frame->deadline;
	if (frame->shown == NO_TIME)
		return is_ready ? VERDICT_ON_TIME : VERDICT_LATE;
	if (frame->shown <= frame->deadline + half)
		return VERDICT_ON_TIME;
	is_ready |= before + half > frame->deadline && frame->shown < before + 3 * half;
	return is_ready ? VERDICT_STUFFED : VERDICT_LATE;
}

static void add_view_frame(struct android *android, const struct queued_buffer *buffer,
			   struct app_surface *surface, uint64_t latch)
{
	struct android_process *process = android_process(android, surface->process);
	const struct past_marker *draw = buffer->role == ROLE_DRAW_FRAME ? &buffer->around : NULL;
	const struct past_marker *ui = draw ? do_frame_before(process, draw) : &buffer->around;
	const struct past_marker *gpu =
		history_find_value(&process->gpu_waits, buffer->call.begin, buffer->fence);
	uint64_t began = (ui ? ui : draw)->span.begin, vsync = vsyncs_last(&android->vsyncs, began);
	struct frame_facts frame = BLANK_FRAME_FACTS;
	frame.source = SOURCE_BUFFERS;
	frame.span =
		(struct span){ MIN(began, vsync), MAX(buffer->call.end, gpu ? gpu->span.end : 0) };
	frame.vsync_id = buffer->around.value;
	frame.shown = latch;
	frame.period = vsyncs_period(&android->vsyncs, began);
	if (vsync != NO_TIME && frame.period) {
		frame.deadline = vsyncs_deadline(&android->vsyncs, vsync, frame.period);
		const struct layer *layer = android_thread(android, buffer->thread)->layer;
		frame.verdict =
			derive_verdict(&frame, layer && layer->is_transacted
						       ? android_screen(android, surface)->shown
						       : 0);
	}
	set_view_phases(&frame, ui, draw);
	process->surface = surface;
	add_shown_frame(android, surface, frame, view_was_idle(android, surface, &frame));
}

static bool did_little(const struct on_screen *last, struct busy_time busy, uint64_t length)
{
	return busy.thread - MIN(last->busy.thread, busy.thread) < length / 2 &&
	       busy.process - MIN(last->busy.process, busy.process) < length / 2;
}

/* It had nothing to draw if it did little, and either stopped asking for the vsync or took long. */
static bool is_pause(const struct android *android, const struct on_screen *last,
		     const struct queued_buffer *buffer, uint64_t period)
{
	uint64_t length = buffer->call.end - last->end;
	if (length < SHORTEST_PAUSE || !did_little(last, buffer->busy, length))
		return false;
	size_t ticks = vsyncs_count(&android->vsyncs, (struct span){ last->end, buffer->call.end });
	return length >= SURE_PAUSE || (buffer->thread->has_states && last->follows_vsync &&
					period && ticks < length / period * 3 / 4);
}

static void add_loop_frame(struct android *android, const struct queued_buffer *buffer,
			   struct app_surface *surface, uint64_t latch)
{
	struct on_screen *last = android_screen(android, surface);
	uint64_t end = MAX(buffer->call.end, last->end),
		 period = vsyncs_period(&android->vsyncs, end);
	struct queued_buffer ended = *buffer;
	ended.call.end = end;
	bool has_paused = last->end && is_pause(android, last, &ended, period);
	struct span span = { last->end, end };
	if (has_paused)
		span.begin = buffer->woken > last->end && buffer->woken < end
				     ? buffer->woken
				     : MAX(last->end, buffer->call.begin);
	struct frame_facts frame = loop_frame(SOURCE_BUFFERS, buffer->thread->tid, span);
	frame.shown = latch;
	frame.period = period;
	frame.verdict = has_paused ? VERDICT_ON_TIME : VERDICT_OPEN;
	/* With no latch, only a wait of several periods is sure to have been seen. */
	bool is_sure_gap = latch == NO_TIME && last->shown && !has_paused && period &&
			   end - span.begin > 3 * period;
	frame.gap = is_sure_gap ? end - span.begin - period / 2 : 0;
	if (last->end)
		add_shown_frame(android, surface, frame, has_paused || is_sure_gap);
	else
		*last = (struct on_screen){ .end = end,
					    .shown = latch == NO_TIME ? 0 : latch,
					    .period = period };
	last->loop = buffer->thread;
	last->busy = buffer->busy;
	last->follows_vsync =
		vsyncs_count(&android->vsyncs, (struct span){ end - MIN(end, 3 * period), end });
}

/* NULL for a buffer that did not go to the screen, such as a camera's or a video decoder's. */
static struct app_surface *surface_of(struct android *android, const struct queued_buffer *buffer,
				      const struct layer *layer)
{
	struct process *process = buffer->thread->process;
	if (layer)
		return surface_named(android->surfaces, process, layer->name);
	if (buffer->role)
		return surface_named(android->surfaces, process, TEXT(UNNAMED_WINDOW));
	if (android->layers.has_counters)
		return NULL;
	char name[NUMBER_MAX_SIZE + 20];
	char *end = put_signed(put_text(name, TEXT("buffers of thread ")), buffer->thread->tid);
	return surface_named(android->surfaces, process, text_between(name, end));
}

static void settle(struct android *android, struct queued_buffer *buffer)
{
	struct process *process = buffer->thread->process;
	struct android_thread *thread = android_thread(android, buffer->thread);
	if (process->pid == android->layers.compositor)
		return;
	struct latch latch =
		layers_take(&android->layers, process, buffer->call, thread->layer, buffer->next);
	if (buffer->is_cut)
		buffer->call.end = buffer->call.begin;
	if (latch.layer)
		thread->layer = latch.layer;
	if ((android->has_timeline && buffer->role == ROLE_DRAW_FRAME) ||
	    (buffer->is_cut && buffer->role) ||
	    (thread->layer && layer_has_timeline_frame(thread->layer, buffer->call)))
		return;
	struct app_surface *surface = surface_of(android, buffer, thread->layer);
	if (surface && buffer->role)
		add_view_frame(android, buffer, surface, latch.time);
	else if (surface)
		add_loop_frame(android, buffer, surface, latch.time);
}

uint64_t buffers_advance(struct android *android)
{
	const struct surfaces *surfaces = android->surfaces;
	for (struct queued_buffer *buffer; (buffer = QUEUE_FRONT(android->buffers)) &&
					   has_settled(surfaces, buffer->call.end, ANDROID_DELAY);
	     QUEUE_POP(android->buffers)) {
		settle(android, buffer);
		android->settled_buffers++;
	}
	uint64_t earliest = NO_TIME;
	for (size_t i = android->buffers.first; i < android->buffers.count; i++)
		earliest = MIN(earliest, android->buffers.items[i].call.begin);
	layers_forget_before(&android->layers,
			     MIN(earliest, surfaces->now - MIN(surfaces->now, 4 * ANDROID_DELAY)));
	for (size_t i = 0; i < android->screens.count; i++)
		if (android->screens.items[i].loop &&
		    !has_settled(surfaces, android->screens.items[i].end, LONGEST_HOLD))
			earliest = MIN(earliest, android->screens.items[i].end);
	return earliest;
}

/* A thread that is busy from its last buffer to the end of the trace has hung. */
void buffers_finish(struct android *android)
{
	for (size_t i = 0; i < android->screens.count; i++) {
		const struct on_screen *last = &android->screens.items[i];
		struct span span = { last->end, MAX(last->end, android->surfaces->end) };
		uint64_t length = span.end - span.begin;
		if (!last->loop || length < SURE_PAUSE ||
		    android_thread(android, last->loop)->last_queued > last->end ||
		    last->loop->busy - last->busy.thread < length / 4 * 3)
			continue;
		struct frame_facts frame = loop_frame(SOURCE_BUFFERS, last->loop->tid, span);
		frame.is_unfinished = true;
		add_frame(android->surfaces, android->surfaces->all.items[i], frame);
	}
}
