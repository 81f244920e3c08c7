#include "frames/path/blame.h"

struct blame_stage {
	struct stage stage;
	const char *pattern;
	struct blame *blame;
};

static void prepare(struct stage *stage, struct arguments *operands)
{
	((struct blame_stage *)stage)->pattern = operands_take(operands, "PATTERN");
}

static void start(struct stage *stage)
{
	struct blame_stage *self = (struct blame_stage *)stage;
	self->blame = blame_create(stage, self->pattern);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	blame_add(((struct blame_stage *)stage)->blame, item);
}

static void finish(struct stage *stage)
{
	blame_finish(((struct blame_stage *)stage)->blame);
}

const struct stage_type sp_blame = {
	.command = {
	.name = "sp-blame",
	.task = TASK_EDIT,
	.operands = "PATTERN [FILE]...",
	.summary = "Rewrite a thread's waits as the work that it waited for.",
	.details = "PATTERN chooses the waiter, as in thread=game or tid=7663. The input needs the\n"
		   "intervals of a trace. Samples gain the fields culprit, culprit_tid and via.",
	.example = "sp-decode trace.txt | sp-blame thread=game | sp-aggregate --by culprit,via",
	.tables = { PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct blame_stage),
	.prepare = prepare,
	.start = start,
	.item = take_item,
	.finish = finish,
};
