#include "base/quantity.h"
#include "output/table/markers/marker_table.h"
#include "stream/stage.h"

struct markers {
	struct stage stage;
	bool wants_async, wants_counters;
	const char *frames;
	struct marker_tally_settings counting;
	struct marker_table_settings printing;
	struct marker_tally *tally;
};

static const struct option_spec options[] = {
	{ 'b', "by", "KEY", "group by a field or label (default: marker)",
	  INTO(struct markers, counting.by) },
	{ 0, "where", "PATTERN", "count only matching markers",
	  INTO(struct markers, counting.where) },
	{ 0, "short", NULL, "drop the numbers after a marker's name",
	  INTO(struct markers, counting.shortens) },
	{ 0, "async", NULL, "take asynchronous markers and FrameTimeline's frames instead",
	  INTO(struct markers, wants_async) },
	{ 0, "counters", NULL, "take counters instead", INTO(struct markers, wants_counters) },
	{ 0, "frames", "N", "add the time per frame, for N frames", INTO(struct markers, frames) },
	{ 0, "sort", MARKER_ORDERS, "the order of the rows", INTO(struct markers, printing.order),
	  GIVEN(struct markers, printing.has_order) },
	{ 'n', "top", "N", "print only the first N rows", INTO(struct markers, printing.top) },
	{ 'f', "format", TABLE_FORMATS, "the form of the output",
	  INTO(struct markers, printing.format) },
	{ 0 },
};

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct markers *self = (struct markers *)stage;
	(void)operands;
	if (self->wants_async && self->wants_counters)
		fail("give only one of --async and --counters");
	if (self->wants_async || self->wants_counters)
		self->counting.family = self->wants_async ? ASYNC_MARKERS : COUNTERS;
	if (self->frames) {
		self->printing.frames = parse_real("--frames", text_of(self->frames));
		if (self->printing.frames <= 0)
			fail("--frames must be more than zero");
	}
	marker_table_check(&self->printing, self->counting.family);
}

static void start(struct stage *stage)
{
	struct markers *self = (struct markers *)stage;
	self->tally = marker_tally_create(stage->view, &self->counting);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	if (item->kind == ITEM_TIMED)
		marker_tally_add(((struct markers *)stage)->tally, &item->sample);
}

static void finish(struct stage *stage)
{
	struct markers *self = (struct markers *)stage;
	marker_tally_finish(self->tally);
	write_marker_table(self->tally, &self->printing, stage->output);
	marker_tally_destroy(self->tally);
}

const struct stage_type sp_markers = {
	.command = {
	.name = "sp-markers",
	.task = TASK_ANSWER,
	.operands = "[FILE]...",
	.summary = "Count and time the markers of a trace, or sum up its counters.",
	.details = "Keys: marker, thread, tid, pid, track, slice, input, and of FrameTimeline's frames\n"
		   "present, jank and surface. See samplepipe-traces(7).",
	.example = "sp-decode trace.txt | sp-markers --short --by thread,marker --top 20",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct markers),
	.writes_report = true,
	.prepare = prepare,
	.start = start,
	.item = take_item,
	.finish = finish,
};
