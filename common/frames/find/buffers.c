/*
 * Frames from queueBuffer. A view's frame lasts from its vsync until its buffer is ready, and has a
 * deadline. loop_frames.c has the others.
 */
#include "frames/find/android.h"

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

/* When it had been queued, and the GPU had finished it. */
static uint64_t ready_time(struct android *android, const struct queued_buffer *buffer)
{
	const history *waits = &android_process(android, buffer->thread->process)->gpu_waits;
	const struct past_marker *wait =
		history_find_value(waits, buffer->call.begin, buffer->fence);
	return MAX(buffer->call.end, wait ? wait->span.end : 0);
}

/* NO_TIME when the ticks have stopped but the frames go on, as they do while the screen is off. */
static uint64_t take_vsync(struct android *android, const struct app_surface *surface,
			   uint64_t began, uint64_t period)
{
	struct on_screen *last = android_screen(android, surface);
	uint64_t vsync = vsyncs_last(&android->vsyncs, began);
	if (vsync == last->vsync && began - vsync > period)
		return NO_TIME;
	last->vsync = vsync;
	return vsync;
}

static void add_view_frame(struct android *android, const struct queued_buffer *buffer,
			   struct app_surface *surface, uint64_t latch)
{
	struct android_process *process = android_process(android, surface->process);
	const struct past_marker *draw = buffer->role == ROLE_DRAW_FRAME ? &buffer->around : NULL;
	const struct past_marker *ui = draw ? do_frame_before(process, draw) : &buffer->around;

	uint64_t began = (ui ? ui : draw)->span.begin,
		 period = vsyncs_period(&android->vsyncs, began);
	uint64_t vsync = take_vsync(android, surface, began, period);
	struct frame_facts frame = BLANK_FRAME_FACTS;
	frame.source = SOURCE_BUFFERS;
	frame.span = (struct span){ MIN(began, vsync), ready_time(android, buffer) };
	frame.vsync_id = buffer->around.value;
	frame.shown = latch;
	frame.period = period;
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
	if (process->pid == android->layers.compositor ||
	    process_is_named(process, TEXT("surfaceflinger")))
		return;
	struct latch latch =
		layers_take(&android->layers,
			    (struct queue_call){ process, buffer->call, thread->layer, buffer->next,
						 buffer->role == ROLE_DRAW_FRAME });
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
		loop_frames_add(android, surface, buffer, ready_time(android, buffer), latch.time);
}

/*
 * A program may leave no markers, or hand its buffers over without queueBuffer. The counter of its
 * SurfaceView still gives its frames, though not their thread.
 */
static void add_unmarked_buffer(struct android *android, uint64_t time, struct latch latch)
{
	static struct app_thread unknown = { .tid = NO_ID };
	struct layer *layer = latch.layer;
	struct queued_buffer buffer = { &unknown, { time, time } };
	if (layer->owner || QUEUE_SIZE(layer->timeline) || !layer_is_surface_view(layer))
		return;
	if (!layer->is_looked_up)
		layer->named =
			process_named(android->surfaces, package_of_window(layer->name), time);
	layer->is_looked_up = true;
	if (layer->named)
		loop_frames_add(android,
				surface_named(android->surfaces, layer->named, layer->name),
				&buffer, time, latch.time);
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
	uint64_t before = MIN(earliest, surfaces->now - MIN(surfaces->now, 4 * ANDROID_DELAY)),
		 time;
	for (struct latch latch; layers_next_untaken(&android->layers, before, &time, &latch);)
		add_unmarked_buffer(android, time, latch);
	return earliest;
}
