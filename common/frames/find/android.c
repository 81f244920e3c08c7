#include "frames/find/android.h"

#include "stream/fields.h"

/* An unfinished marker that is any shorter was merely cut by the end of the trace. */
#define SHORTEST_HANG (100 * MILLISECOND)

struct unfinished_marker {
	struct app_thread *thread;
	struct past_marker marker;
	bool is_draw;
};

struct android_process *android_process(struct android *android, const struct process *process)
{
	ARRAY_EXTEND(android->processes, process->index + 1);
	return &android->processes.items[process->index];
}

struct android_thread *android_thread(struct android *android, const struct app_thread *thread)
{
	ARRAY_EXTEND(android->threads, thread->index + 1);
	return &android->threads.items[thread->index];
}

struct on_screen *android_screen(struct android *android, const struct app_surface *surface)
{
	ARRAY_EXTEND(android->screens, surface->index + 1);
	return &android->screens.items[surface->index];
}

static void add_view_marker(struct android *android, const struct marker *marker,
			    struct past_marker past)
{
	struct android_process *process = android_process(android, marker->process);
	struct android_thread *thread = android_thread(android, marker->thread);
	bool is_draw = marker->role == ROLE_DRAW_FRAME,
	     is_long = past.span.end - past.span.begin > SHORTEST_HANG;
	if (marker->is_partial && thread->latest_begin > past.span.begin)
		return; /* its end is missing, and it holds later frames */
	thread->latest_begin = past.span.begin;
	past.submitted = buffers_enclose(android, marker);
	if (is_long)
		history_add(&android->long_markers, past);
	if (marker->role == ROLE_TRAVERSAL)
		return;
	if (is_long && marker->is_partial && !past.submitted)
		ARRAY_PUSH(android->unfinished,
			   (struct unfinished_marker){ marker->thread, past, is_draw });
	history_add(is_draw ? &process->draws : &process->do_frames, past);
	android->has_do_frames |= !is_draw;
	if (!is_draw)
		process->ui_tid = past.tid;
}

void android_add_marker(struct android *android, const struct marker *marker)
{
	if (marker->role == ROLE_TIMELINE)
		timeline_add(android, marker);
	if (!marker->thread)
		return;
	struct past_marker past = { marker->span, number_in_name(marker->name),
				    marker->thread->tid };
	if (marker->role == ROLE_QUEUE_BUFFER)
		buffers_add(android, marker);
	else if (marker->role == ROLE_RESYNC)
		history_add(&android_process(android, marker->process)->do_frames, past);
	else if (marker->role == ROLE_GPU_FENCE)
		android_thread(android, marker->thread)->fence = past;
	else if (marker->role == ROLE_GPU_WAIT && !marker->is_partial)
		history_add(&android_process(android, marker->process)->gpu_waits, past);
	else if (marker->role >= ROLE_DO_FRAME && marker->role <= ROLE_DRAW_FRAME)
		add_view_marker(android, marker, past);
}

/* Only a trace with FrameTimeline and no markers needs them. */
void android_add_interval(struct android *android, const struct app_thread *thread,
			  const struct sample *interval)
{
	const struct dictionary *dictionary = android->surfaces->stage->view->dictionary;
	const struct context *context = context_of(dictionary, interval->context);
	int64_t waker;
	if (context->off_cpu &&
	    text_is(name_text(dictionary, context->thread_name), "RenderThread") &&
	    parse_signed(
		    name_text(dictionary, fields_find(dictionary, context->fields, KEY_WAKER_TID)),
		    &waker) &&
	    waker == thread->process->pid)
		history_add(&android_process(android, thread->process)->handovers,
			    (struct past_marker){
				    { thread->last_time, thread->last_time }, NO_ID, thread->tid });
}

/* A vsync counter toggles, so both ends of each value are ticks. */
void android_add_counter(struct android *android, const struct marker *counter)
{
	if (counter->role == ROLE_NONE)
		layers_add_counter(&android->layers, counter);
	double value = counter->sample->value;
	if (counter->role == ROLE_WORK_DURATION && value > 0 && value < SHORTEST_HANG)
		history_add(&android->vsyncs.allowances,
			    (struct past_marker){ counter->span, (int64_t)value });
	if (counter->role < ROLE_VSYNC_APP || counter->role > ROLE_VSYNC_HW)
		return;
	enum tick_kind kind = (enum tick_kind)(counter->role - ROLE_VSYNC_APP);
	if (kind != TICK_HARDWARE)
		android->layers.compositor = counter->process->pid;
	vsyncs_add(&android->vsyncs, kind, counter->span.begin);
	if (!counter->is_partial)
		vsyncs_add(&android->vsyncs, kind, counter->span.end);
}

/* The UI thread waits until the render thread has taken over, so its doFrame is still open. */
const struct past_marker *do_frame_before(const struct android_process *process,
					  const struct past_marker *draw)
{
	const history *past = &process->do_frames;
	size_t first = history_find(past, draw->span.begin);
	for (size_t i = first; i < MIN(past->count, first + MOST_SEARCHED); i++) {
		const struct past_marker *ui = &past->items[i];
		if (ui->span.begin <= draw->span.begin &&
		    (ui->value == draw->value || ui->value == NO_ID || draw->value == NO_ID))
			return ui;
	}
	return NULL;
}

static void add_phase(struct frame_facts *frame, enum phase_kind kind, int64_t tid, uint64_t end)
{
	uint64_t begin = frame->phase_count ? frame->phases[frame->phase_count - 1].span.end
					    : frame->span.begin;
	end = MIN(end, frame->span.end);
	if (end > begin || (!frame->phase_count && end == frame->span.end))
		frame->phases[frame->phase_count++] = (struct phase){ kind, tid, { begin, end } };
}

void set_view_phases(struct frame_facts *frame, const struct past_marker *ui,
		     const struct past_marker *draw)
{
	const struct past_marker *first = ui ? ui : draw, *last = draw ? draw : ui;
	uint64_t submitted = last->submitted ? last->submitted : frame->span.end;
	add_phase(frame, PHASE_START, first->tid, first->span.begin);
	if (ui)
		add_phase(frame, PHASE_UI, ui->tid, draw ? draw->span.begin : submitted);
	if (draw)
		add_phase(frame, PHASE_RENDER, draw->tid, submitted);
	add_phase(frame, PHASE_GPU, last->tid, frame->span.end);
}

/* An app that goes on drawing begins at the first vsync after its last frame, if not before. */
bool view_was_idle(struct android *android, const struct app_surface *surface,
		   const struct frame_facts *frame)
{
	const struct on_screen *last = android_screen(android, surface);
	return frame->span.begin > last->end + MAX(frame->period, last->period);
}

void add_shown_frame(struct android *android, struct app_surface *surface, struct frame_facts frame,
		     bool follows_pause)
{
	struct on_screen *last = android_screen(android, surface);
	uint64_t period = frame.period;
	last->end = MAX(last->end, frame.phases[0].kind == PHASE_LOOP ? frame.phases[0].span.end
								      : frame.span.end);
	if (follows_pause)
		last->shown = 0;
	if (frame.shown != NO_TIME) {
		/* Two buffers that were latched at one vsync were one picture. */
		if (last->shown && frame.shown > last->shown + period / 2) {
			frame.gap = frame.shown - last->shown;
			frame.period = MAX(period, last->period);
		}
		last->shown = frame.shown;
	}
	last->period = period;
	if (!surface->frames)
		offer_process_name(surface->process, package_of_window(surface->name));
	surface->process->has_screen = true;
	android->surfaces->has_android_screen |=
		surface_is_chosen(android->surfaces, surface, frame.source);
	add_frame(android->surfaces, surface, frame);
}

uint64_t android_advance(struct android *android)
{
	uint64_t earliest = timeline_advance(android), buffered = buffers_advance(android);
	history *past = &android->long_markers;
	while (QUEUE_SIZE(*past) &&
	       has_settled(android->surfaces, QUEUE_FRONT(*past)->span.end, 2 * ANDROID_DELAY))
		QUEUE_POP(*past);
	for (size_t i = past->first; i < past->count; i++)
		earliest = MIN(earliest, past->items[i].span.begin);
	return MIN(MIN(earliest, buffered), loop_frames_advance(android));
}

/* A busy UI thread begins long after its vsync. Without doFrame, a frame shows only when it ends.
 */
uint64_t android_earliest_begin(const struct android *android, uint64_t time)
{
	uint64_t now = android->surfaces->now, limit = now - MIN(now, LONGEST_HOLD);
	if (android->has_timeline)
		return android->has_do_frames ? time : MIN(time, limit);
	return MIN(time, MAX(limit, vsyncs_last(&android->vsyncs, time)));
}

/* A UI thread that waits for a render thread that hangs is not a second hang. */
static void add_hang(struct android *android, const struct unfinished_marker *hang)
{
	struct process *process = hang->thread->process;
	const struct android_process *view = android_process(android, process);
	const struct past_marker *last_draw = QUEUE_BACK(view->draws);
	if (!android->surfaces->has_android_screen ||
	    hang->marker.span.end < android->surfaces->end ||
	    (!hang->is_draw && last_draw && last_draw->span.end >= hang->marker.span.end))
		return;
	const struct past_marker *draw = hang->is_draw ? &hang->marker : NULL;
	const struct past_marker *ui = draw ? do_frame_before(view, draw) : &hang->marker;
	struct frame_facts frame = BLANK_FRAME_FACTS;
	frame.source = android->has_timeline ? SOURCE_TIMELINE : SOURCE_BUFFERS;
	frame.span = (struct span){ (ui ? ui : draw)->span.begin, hang->marker.span.end };
	frame.vsync_id = hang->marker.value;
	frame.is_unfinished = true;
	set_view_phases(&frame, ui, draw);
	add_frame(android->surfaces,
		  view->surface ? view->surface
				: surface_named(android->surfaces, process, TEXT(UNNAMED_WINDOW)),
		  frame);
}

void android_finish(struct android *android)
{
	for (size_t i = 0; i < android->unfinished.count; i++)
		add_hang(android, &android->unfinished.items[i]);
	loop_frames_finish(android);
	for (size_t i = 0; i < android->processes.count; i++) {
		free(android->processes.items[i].do_frames.items);
		free(android->processes.items[i].draws.items);
		free(android->processes.items[i].handovers.items);
		free(android->processes.items[i].gpu_waits.items);
	}
	vsyncs_release(&android->vsyncs);
	layers_release(&android->layers);
	free(android->processes.items);
	free(android->threads.items);
	free(android->screens.items);
	free(android->long_markers.items);
	free(android->unfinished.items);
	free(android->buffers.items);
	free(android->timeline.items);
	free(android->displayed.items);
}
