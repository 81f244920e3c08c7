#include "frames/path/each_frame.h"
#include "frames/path/waiters.h"
#include "stream/encoding/reader.h"

struct blame_stage {
	struct stage stage;
	const char *pattern, *kinds;
	bool takes_frames;
	struct each_frame_options frame_options;

	struct sweep sweep;
	struct each_frame *frames; /* one of these two */
	struct waiters *waiters;
};

static const struct option_spec options[] = {
	{ 0, "each-frame", NULL, "explain each frame; every operand is then a FILE",
	  INTO(struct blame_stage, takes_frames) },
	{ 0, "kinds", "FILE", "take the kinds from these rules, not the built-in ones",
	  INTO(struct blame_stage, kinds) },
	{ 0, "keep-all", NULL, "keep the markers and counters of processes without frames",
	  INTO(struct blame_stage, frame_options.keeps_all) },
	{ 0, "live", NULL, "write each frame within a second, even out of order",
	  INTO(struct blame_stage, frame_options.is_live) },
	{ 0 },
};

static bool is_stream_file(const char *path)
{
	if (!file_is_regular(path) || !file_is_readable(path))
		return false;
	struct input *input = input_open(path);
	bool is_stream = looks_like_stream(input_peek(input, strlen("samplepipe compact 1\n")));
	input_close(input);
	return is_stream;
}

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct blame_stage *self = (struct blame_stage *)stage;
	stage->imports_ids = self->takes_frames || !operands->count;
	if (stage->imports_ids)
		return;
	self->pattern = operands_take(operands, "PATTERN");
	if (is_stream_file(self->pattern))
		fail("'%s' is a file, not a PATTERN; to explain its frames, put --each-frame "
		     "before it",
		     self->pattern);
	if (self->frame_options.is_live || self->frame_options.keeps_all)
		fail("--%s is for frames; leave out the PATTERN or that option",
		     self->frame_options.is_live ? "live" : "keep-all");
}

static void start(struct stage *stage)
{
	struct blame_stage *self = (struct blame_stage *)stage;
	sweep_init(&self->sweep, stage, self->kinds);
	if (self->pattern)
		self->waiters = waiters_create(&self->sweep, self->pattern);
	else
		self->frames = each_frame_create(&self->sweep, self->frame_options);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct blame_stage *self = (struct blame_stage *)stage;
	if (item->kind == ITEM_BEGIN)
		sweep_note_meta(&self->sweep, item->record);
	if (self->waiters)
		waiters_take(self->waiters, item);
	else
		each_frame_take(self->frames, item);
}

static bool take_repeat(struct stage *stage, const struct sample *packed)
{
	struct blame_stage *self = (struct blame_stage *)stage;
	return self->waiters && waiters_take_repeat(self->waiters, packed);
}

static void finish(struct stage *stage)
{
	struct blame_stage *self = (struct blame_stage *)stage;
	if (self->waiters)
		waiters_finish(self->waiters);
	else
		each_frame_destroy(self->frames);
	sweep_finish(&self->sweep);
}

const struct stage_type sp_blame = {
	.command = {
	.name = "sp-blame",
	.task = TASK_EDIT,
	.operands = "[PATTERN] [FILE]...",
	.summary = "Rewrite waits as the work that was waited for.",
	.details = "Without a PATTERN it explains each frame of sp-frames. With one, such as\n"
		   "thread=game, it explains that thread. Samples gain the fields kind, culprit and via.",
	.example = "sp-decode trace.txt | sp-frames | sp-blame | sp-aggregate --by kind,culprit",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct blame_stage),
	.prepare = prepare,
	.start = start,
	.item = take_item,
	.repeat = take_repeat,
	.finish = finish,
};
