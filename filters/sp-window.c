#include "edit/windowing.h"

struct window_stage {
	struct stage stage;
	struct windowing_settings settings;
	struct windowing *windowing;
};

static const struct option_spec options[] = {
	{ 0, "from", "TIME", "start this long after the stream does, or at @NS",
	  INTO(struct window_stage, settings.ends.from.time) },
	{ 0, "from-first", "PATTERN", "start at the first matching sample",
	  INTO(struct window_stage, settings.ends.from.first) },
	{ 0, "from-last", "PATTERN", "start at the last matching sample",
	  INTO(struct window_stage, settings.ends.from.last) },
	{ 0, "to", "TIME", "end this long after the stream starts, or at @NS",
	  INTO(struct window_stage, settings.ends.to.time) },
	{ 0, "to-first", "PATTERN", "end with the first matching sample",
	  INTO(struct window_stage, settings.ends.to.first) },
	{ 0, "to-last", "PATTERN", "end with the last matching sample",
	  INTO(struct window_stage, settings.ends.to.last) },
	{ 0, "skip", "DURATION", "then leave out this much of the start",
	  DURATION_INTO(struct window_stage, settings.ends.skip) },
	{ 0, "head", "DURATION", "then keep only the first DURATION",
	  DURATION_INTO(struct window_stage, settings.ends.head),
	  GIVEN(struct window_stage, settings.ends.has_head) },
	{ 0, "tail", "DURATION", "then keep only the last DURATION",
	  DURATION_INTO(struct window_stage, settings.ends.tail),
	  GIVEN(struct window_stage, settings.ends.has_tail) },
	{ 0, "every", "DURATION", "cut slices of this length",
	  DURATION_INTO(struct window_stage, settings.every),
	  GIVEN(struct window_stage, settings.has_every) },
	{ 0, "split-at", "PATTERN", "end a slice wherever a matching wait ends",
	  INTO(struct window_stage, settings.split_at) },
	{ 0, "during", "PATTERN", "keep only the time inside matching markers, each a slice",
	  INTO(struct window_stage, settings.during) },
	{ 0, "between", "PATTERN", "make a slice from each matching marker's start to the next's",
	  INTO(struct window_stage, settings.between) },
	{ 0 },
};

static void start(struct stage *stage)
{
	struct window_stage *self = (struct window_stage *)stage;
	self->windowing = windowing_create(stage, &self->settings);
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	windowing_add_sample(((struct window_stage *)stage)->windowing, sample);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	windowing_add_item(((struct window_stage *)stage)->windowing, item);
}

static void finish(struct stage *stage)
{
	windowing_destroy(((struct window_stage *)stage)->windowing);
}

const struct stage_type sp_window = {
	.command = {
	.name = "sp-window",
	.task = TASK_EDIT,
	.operands = "[FILE]...",
	.summary = "Keep a span of time, and cut it into slices.",
	.details = "Durations have a unit: 250us, 16.6ms, 2s. Both ends are included.",
	.example = "sp-decode perf.data | sp-window --to-last retraceCall --tail 2s | sp-aggregate",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct window_stage),
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.finish = finish,
};
