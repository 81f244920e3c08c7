#include "frames/find/finder.h"
#include "match/expression.h"
#include "match/pattern.h"
#include "stream/fields.h"
#include "stream/record.h"

struct frames {
	struct stage stage;
	const char *surface, *marker;
	struct frame_search search;
	struct frame_finder *finder;
	key_id slice_key;
	struct buffer record;
};

static const struct option_spec options[] = {
	{ 0, "app", "NAME|PID", "take only this program's frames",
	  INTO(struct frames, search.app) },
	{ 0, "surface", "REGEX", "take only the surfaces whose names match",
	  INTO(struct frames, surface) },
	{ 0, "marker", "PATTERN", "make a frame of each matching marker",
	  INTO(struct frames, marker) },
	{ 0 },
};

static void write_frame(struct stage *stage, const struct frame_facts *frame)
{
	struct buffer *record = &((struct frames *)stage)->record;
	build_frame_record(record, frame);
	stage_emit_record(stage, buffer_text(record));
}

static void write_promise(struct stage *stage, uint64_t time)
{
	struct buffer *record = &((struct frames *)stage)->record;
	build_frames_from_record(record, time);
	stage_emit_record(stage, buffer_text(record));
}

static void start(struct stage *stage)
{
	struct frames *self = (struct frames *)stage;
	self->search.take_frame = write_frame;
	self->search.take_promise = write_promise;
	self->slice_key = intern_label_key(stage->dictionary, TEXT(SLICE_LABEL));
	if (self->marker)
		self->search.marker =
			pattern_compile(stage->view, text_of(self->marker), "--marker");
	if (self->surface) {
		self->search.surface = expression_compile(text_of(self->surface), &self->record);
		if (!self->search.surface)
			fail("--surface: %s", buffer_string(&self->record));
	}
}

static void refuse_cut_input(const struct frames *self)
{
	const struct stream_view *view = self->stage.view;
	if (view_has_key(view, KEY_CULPRIT))
		fail("the input has been through sp-blame; put sp-frames before sp-blame");
	if (view_has_key(view, self->slice_key))
		fail("the input is cut into slices, and frames take their place; leave out the "
		     "option "
		     "of sp-window that made them");
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct frames *self = (struct frames *)stage;
	stage_emit_sample(stage, sample);
	frame_finder_add(self->finder, sample);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct frames *self = (struct frames *)stage;
	if (item->kind == ITEM_TIMED) {
		take_sample(stage, &item->sample);
		return;
	}
	refuse_cut_input(self);
	if (item->kind == ITEM_END)
		frame_finder_finish(self->finder);
	if (!record_is(item->record, "frame") && !record_is(item->record, "frames_from"))
		stage_emit(stage, item);
	if (item->kind == ITEM_BEGIN) {
		self->finder = frame_finder_create(&self->search, stage, item->record);
		write_promise(stage, 0);
	}
}

static void finish(struct stage *stage)
{
	struct frames *self = (struct frames *)stage;
	if (self->search.marker)
		pattern_destroy(self->search.marker);
	if (self->search.surface)
		expression_destroy(self->search.surface);
	buffer_release(&self->record);
}

const struct stage_type sp_frames = {
	.command = {
	.name = "sp-frames",
	.task = TASK_EDIT,
	.operands = "[FILE]...",
	.summary = "Find the frames that programs drew, and add a record for each.",
	.example = "sp-decode trace.pftrace | sp-frames | sp-blame | sp-hitches",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct frames),
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.finish = finish,
};
