#include "frames/path/each_frame.h"

#include "stream/fields.h"
#include "stream/record.h"

enum { LIVE_PATIENCE = 1000000000 };

struct each_frame {
	struct sweep *sweep;
	struct each_frame_options options;

	/* Of this segment. */
	bool has_frames; /* sp-frames has seen it */
	bool will_write_piece;
	uint64_t frames_from, slices;
	struct span span; /* of the frames */
	struct tuple_table pids;
	struct string_table names;
	struct text input;
};

struct each_frame *each_frame_create(struct sweep *sweep, struct each_frame_options options)
{
	struct each_frame *self = NEW(struct each_frame);
	*self = (struct each_frame){ .sweep = sweep, .options = options };
	return self;
}

void each_frame_destroy(struct each_frame *self)
{
	free(self);
}

static struct text keep_text(struct each_frame *self, struct text text)
{
	return string_table_text(&self->names, string_table_intern(&self->names, text));
}

/* Other programs' markers and counters would tell a reader what else was running. */
static bool concerns_frames(void *owner, const struct dictionary *dictionary,
			    const struct sample *timed)
{
	struct each_frame *self = owner;
	struct history *history = &self->sweep->history;
	const struct context *context = context_of(dictionary, timed->context);
	uint32_t index;
	if (tuple_table_find(&self->pids, &context->pid, sizeof(context->pid), &index) ||
	    (context->pid == NO_ID && context->tid == NO_ID))
		return true;
	bool is_on_thread =
		context->kind == KIND_JOB || !fields_find(dictionary, context->fields, KEY_TRACK);
	const struct timeline *thread =
		is_on_thread ? history_known_thread(history, context->tid) : NULL;
	return thread && thread->on_path_until > timed->time;
}

static void begin_segment(struct each_frame *self, struct text meta)
{
	struct sweep *sweep = self->sweep;
	sweep_begin(sweep, sweep->stage->view->dictionary);
	sweep->history.is_in_end_order = true;
	sweep->patience = self->options.is_live ? LIVE_PATIENCE : 0;
	sweep->passes = self->options.keeps_all ? NULL : concerns_frames;
	sweep->owner = self;
	if (record_find(meta, "input", &self->input))
		self->input = keep_text(self, self->input);
	sweep->history.importer.input = self->input.size ? self->input : TEXT("-");
	stage_emit_record(sweep->stage, meta);
}

static void require_frames(const struct each_frame *self)
{
	if (!self->has_frames)
		fail("the input has no frames; put sp-frames before sp-blame, or name the thread "
		     "to "
		     "explain, as in sp-blame thread=NAME");
}

static void take_sample(struct each_frame *self, const struct sample *sample)
{
	struct history *history = &self->sweep->history;
	enum sample_kind kind = context_of(history->input, sample->context)->kind;
	require_frames(self);
	if (view_has_key(self->sweep->stage->view, KEY_VIA))
		stream_fail(self->sweep->stage->view,
			    "this stream is blamed already; run sp-blame once");
	if (kind == KIND_SAMPLED || sample->time == NO_TIME)
		return;
	if (kind == KIND_INTERVAL && sample->weight)
		history_add_interval(history, sample,
				     history_traits(history, history->input, sample->context));
	if (kind == KIND_JOB)
		history_add_job(history, sample);
	if (kind < KIND_MARKER)
		return;
	if (kind != KIND_JOB && self->will_write_piece &&
	    self->sweep->stage->next->view->skips_markers)
		history_skip_passing(history, sample);
	else
		history_add_passing(history, sample);
}

static void take_frame(struct each_frame *self, const struct frame_facts *frame)
{
	self->span.begin =
		self->slices ? MIN(self->span.begin, frame->span.begin) : frame->span.begin;
	self->span.end = MAX(self->span.end, frame->span.end);
	self->slices = MAX(self->slices, frame->slice + 1);
	self->will_write_piece |= frame->span.begin < frame->span.end;
	if (frame->pid != NO_ID)
		tuple_table_intern(&self->pids, &frame->pid, sizeof(frame->pid));
	sweep_add_frame(self->sweep, frame,
			(struct frame_phase){ .slice = frame->slice,
					      .pid = frame->pid,
					      .process = keep_text(self, frame->process),
					      .input = self->input });
}

static void take_record(struct each_frame *self, struct text record)
{
	struct stage *stage = self->sweep->stage;
	const struct segment *segment = &stage->view->segment;
	struct frame_facts frame;
	uint64_t time;
	/* The frames take the place of any earlier slices. */
	if (record_is(record, "span") || (segment->is_traced && record_is(record, "slice")))
		return;
	stage_emit_record(stage, record);
	if (parse_frames_from_record(segment, record, &time)) {
		self->has_frames = true;
		self->frames_from = MAX(self->frames_from, time);
	} else if (parse_frame_record(segment, record, &frame)) {
		take_frame(self, &frame);
	} else if (segment->is_traced && record_is(record, "frame")) {
		stream_fail(stage->view, "this frame: record is damaged; run sp-frames again");
	}
}

static void advance(struct each_frame *self)
{
	struct history *history = &self->sweep->history;
	uint64_t until =
		self->options.is_live ? history->now : MIN(history->now, self->frames_from);
	uint64_t reached = sweep_advance(self->sweep, until + (until < UINT64_MAX - 1));
	history->needed_from = MAX(history->needed_from, MIN(reached, self->frames_from));
}

static void emit_span(const struct each_frame *self)
{
	const struct segment *segment = &self->sweep->stage->view->segment;
	bool has_span = segment->has_span || segment->has_times;
	struct span span = has_span ? segment->span : self->span;
	if (self->slices)
		span = (struct span){ MIN(span.begin, self->span.begin),
				      MAX(span.end, self->span.end) };
	struct buffer record = { 0 };
	build_span_record(&record, span, self->slices);
	add_span_details(&record, self->slices > 0, segment->omitted);
	if (has_span || self->slices)
		stage_emit_record(self->sweep->stage, buffer_text(&record));
	buffer_release(&record);
}

static void end_segment(struct each_frame *self, struct text closing)
{
	require_frames(self);
	sweep_end(self->sweep);
	emit_span(self);
	stage_emit_record(self->sweep->stage, closing);
	tuple_table_release(&self->pids);
	string_table_release(&self->names);
	*self = (struct each_frame){ .sweep = self->sweep, .options = self->options };
}

void each_frame_take(struct each_frame *self, const struct stream_item *item)
{
	if (item->kind == ITEM_BEGIN) {
		begin_segment(self, item->record);
	} else if (item->kind == ITEM_END) {
		end_segment(self, item->record);
	} else {
		if (item_has_sample(item))
			take_sample(self, &item->sample);
		else
			take_record(self, item->record);
		advance(self);
	}
}
