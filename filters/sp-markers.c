#include "base/quantity.h"
#include "frames/count.h"
#include "output/table/markers/marker_table.h"
#include "stream/stage.h"

struct markers {
	struct stage stage;
	bool wants_async, wants_counters, wants_jobs;
	const char *frames;
	struct marker_tally_settings counting;
	struct marker_table_settings printing;
	struct marker_tally *tally;
	bool counts_frames;
	struct frame_counter counter;
	struct frame_count frame_count;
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
	{ 0, "gpu", NULL, "take GPU jobs instead (default key: track)",
	  INTO(struct markers, wants_jobs) },
	{ 0, "frames", "N|auto", "add the time per frame, for N frames or those of sp-frames",
	  INTO(struct markers, frames) },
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
	if (self->wants_async + self->wants_counters + self->wants_jobs > 1)
		fail("give only one of --async, --counters and --gpu");
	if (self->wants_jobs)
		self->counting.family = GPU_JOBS;
	if (self->wants_async || self->wants_counters)
		self->counting.family = self->wants_async ? ASYNC_MARKERS : COUNTERS;
	self->counts_frames = self->frames && !strcmp(self->frames, "auto");
	if (self->counts_frames) {
		self->printing.frames = 1; /* until they are counted */
	} else if (self->frames) {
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
	if (!self->counts_frames && marker_tally_reads_only_timed(self->tally))
		stage->trace_use = USES_ONLY_TIMED;
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct markers *self = (struct markers *)stage;
	if (item->kind == ITEM_TIMED)
		marker_tally_add(self->tally, &item->sample);
	if (!self->counts_frames || item->kind == ITEM_SAMPLE)
		return;
	frame_counter_add(&self->counter, stage->view, item);
	if (item->kind == ITEM_END)
		frame_count_add(&self->frame_count, &self->counter.count);
}

static void finish(struct stage *stage)
{
	struct markers *self = (struct markers *)stage;
	marker_tally_finish(self->tally);
	if (self->counts_frames)
		self->printing.frames = frame_count_require(&self->frame_count);
	frame_counter_release(&self->counter);
	write_marker_table(self->tally, &self->printing, stage->output);
	marker_tally_destroy(self->tally);
}

const struct stage_type sp_markers = {
	.command = {
	.name = "sp-markers",
	.task = TASK_ANSWER,
	.operands = "[FILE]...",
	.summary = "Count and time the markers or GPU jobs of a trace, or sum up its counters.",
	.details = "Keys: marker, thread, tid, process, pid, track, slice, input, and of FrameTimeline's\n"
		   "frames present, jank and surface. See samplepipe-traces(7).",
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
