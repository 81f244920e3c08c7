/* Frames from FrameTimeline, which gives their deadlines and verdicts. Markers give the threads. */
#include "frames/find/android.h"
#include "stream/fields.h"

static struct text field_text(struct android *android, const struct marker *marker, size_t field)
{
	struct dictionary *dictionary = android->surfaces->stage->view->dictionary;
	key_id key = known_timeline_key(dictionary, android->timeline_keys, field);
	fields_id fields = context_of(dictionary, marker->sample->context)->fields;
	name_id value = fields_find(dictionary, fields, key);
	return value ? name_text(dictionary, value) : TEXT("");
}

static int64_t field_number(struct android *android, const struct marker *marker, size_t field)
{
	int64_t number;
	return parse_signed(field_text(android, marker, field), &number) ? number : NO_ID;
}

static enum frame_verdict_kind verdict_of_jank(struct text type)
{
	if (text_is(type, "app-deadline-missed"))
		return VERDICT_LATE;
	if (text_is(type, "dropped"))
		return VERDICT_DROPPED;
	if (text_ends_with(type, "-stuffing"))
		return VERDICT_STUFFED;
	return text_starts_with(type, "surfaceflinger-") || text_is(type, "display-hal")
		       ? VERDICT_COMPOSITOR
		       : VERDICT_ON_TIME;
}

static enum frame_verdict_kind verdict_of(struct text jank, bool is_dropped)
{
	static const enum frame_verdict_kind by_rank[] = { VERDICT_LATE, VERDICT_DROPPED,
							   VERDICT_COMPOSITOR, VERDICT_STUFFED };
	unsigned verdicts = (unsigned)is_dropped << VERDICT_DROPPED;
	while (jank.size)
		verdicts |= 1U << verdict_of_jank(text_take_until(&jank, ','));
	for (size_t i = 0; i < COUNT_OF(by_rank); i++)
		if (verdicts >> by_rank[i] & 1)
			return by_rank[i];
	return VERDICT_ON_TIME;
}

/* A frame whose prediction had expired has no expected frame. */
static void set_expected_times(struct frame_facts *frame, int64_t after_vsync, int64_t allowed)
{
	uint64_t vsync = frame->span.begin - (uint64_t)after_vsync;
	if (after_vsync == NO_ID || allowed <= 0 || vsync > INT64_MAX)
		return;
	frame->span.begin = MIN(frame->span.begin, vsync);
	frame->deadline = vsync + (uint64_t)allowed;
}

static void add_surface_frame(struct android *android, const struct marker *marker,
			      struct text name)
{
	struct surfaces *surfaces = android->surfaces;
	struct text jank = field_text(android, marker, TIMELINE_JANK);
	struct frame_facts frame = BLANK_FRAME_FACTS;
	frame.span = marker->span;
	frame.vsync_id = field_number(android, marker, TIMELINE_VSYNC_ID);
	frame.jank =
		string_table_text(&surfaces->janks, string_table_intern(&surfaces->janks, jank));
	frame.verdict =
		verdict_of(jank, text_is(field_text(android, marker, TIMELINE_PRESENT), "dropped"));
	frame.is_unfinished = marker->is_partial;
	if (!marker->is_partial)
		set_expected_times(&frame, field_number(android, marker, TIMELINE_AFTER_VSYNC),
				   field_number(android, marker, TIMELINE_ALLOWED));
	layers_add_timeline_frame(&android->layers, name, marker->span);
	ARRAY_PUSH(android->timeline,
		   (struct timeline_frame){ surface_named(surfaces, marker->process, name), frame,
					    marker->span.begin,
					    field_number(android, marker, TIMELINE_DISPLAY_ID) });
}

void timeline_add(struct android *android, const struct marker *marker)
{
	struct text surface = field_text(android, marker, TIMELINE_SURFACE);
	if (!field_text(android, marker, TIMELINE_JANK).size)
		return; /* a program's own marker of that name */
	android->has_timeline = true;
	if (!text_is(surface, TIMELINE_DISPLAY)) {
		add_surface_frame(android, marker, surface.size ? surface : TEXT(UNNAMED_WINDOW));
		return;
	}
	android->layers.compositor = marker->process->pid;
	if (marker->is_partial || text_is(field_text(android, marker, TIMELINE_PRESENT), "dropped"))
		return;
	vsyncs_add(&android->vsyncs, TICK_PRESENT, marker->span.end);
	history_add(&android->displayed,
		    (struct past_marker){ marker->span,
					  field_number(android, marker, TIMELINE_VSYNC_ID) });
}

/* One doFrame may draw several windows. They end in the order in which they were drawn. */
static struct past_marker *take_draw(struct android_process *process,
				     const struct timeline_frame *frame)
{
	history *draws = &process->draws;
	size_t first = history_find(draws, frame->began);
	for (size_t i = first;
	     frame->facts.vsync_id != NO_ID && i < MIN(draws->count, first + MOST_SEARCHED); i++) {
		struct past_marker *draw = &draws->items[i];
		if (draw->value == frame->facts.vsync_id && draw->submitted && !draw->is_taken &&
		    draw->span.begin < frame->facts.span.end) {
			draw->is_taken = true;
			return draw;
		}
	}
	return history_find_value(draws, frame->began, frame->facts.vsync_id);
}

/* Without markers, the main thread is taken to hand over when it last wakes the render thread. */
static const struct past_marker *last_handover(const struct android_process *process,
					       const struct timeline_frame *frame)
{
	const history *past = &process->handovers;
	size_t after = history_find(past, frame->facts.span.end);
	return after > past->first && past->items[after - 1].span.end > frame->began
		       ? &past->items[after - 1]
		       : NULL;
}

static void set_phases(struct android *android, struct timeline_frame *frame)
{
	struct process *owner = frame->surface->process;
	struct android_process *process = android_process(android, owner);
	const struct past_marker *draw = take_draw(process, frame);
	if (draw && draw->span.begin >= frame->facts.span.end)
		draw = NULL;
	const struct past_marker *ui = draw ? do_frame_before(process, draw) : NULL;
	if (!ui)
		ui = history_find_value(&process->do_frames, frame->began, frame->facts.vsync_id);
	struct past_marker assumed = { { frame->began },
				       .tid = process->ui_tid ? process->ui_tid : owner->pid };
	if (ui || draw)
		set_view_phases(&frame->facts, ui, draw);
	else
		set_view_phases(&frame->facts, &assumed, last_handover(process, frame));
	if (draw)
		process->surface = frame->surface;
}

static void settle(struct android *android, struct timeline_frame *frame)
{
	struct frame_facts *facts = &frame->facts;
	const struct past_marker *display =
		history_find_value(&android->displayed, frame->began, frame->display_id);
	if (!display)
		display =
			history_find_value(&android->displayed, facts->span.end, frame->display_id);
	if (display && facts->verdict != VERDICT_DROPPED)
		facts->shown = display->span.end;
	facts->period = vsyncs_period(&android->vsyncs, facts->span.end);
	set_phases(android, frame);
	add_shown_frame(android, frame->surface, *facts,
			view_was_idle(android, frame->surface, facts));
}

uint64_t timeline_advance(struct android *android)
{
	for (struct timeline_frame *frame;
	     (frame = QUEUE_FRONT(android->timeline)) &&
	     has_settled(android->surfaces, frame->facts.span.end, ANDROID_DELAY);
	     QUEUE_POP(android->timeline))
		settle(android, frame);
	uint64_t earliest = NO_TIME;
	for (size_t i = android->timeline.first; i < android->timeline.count; i++)
		earliest = MIN(earliest, android->timeline.items[i].facts.span.begin);
	return earliest;
}
