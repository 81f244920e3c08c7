#include "edit/pruner.h"
#include "stream/stage.h"

struct prune {
	struct stage stage;
	ARRAY(struct prune_request) requests;
	struct pruner *pruner;
};

static void request(struct prune *self, enum prune_action action, const char *option,
		    const char *pattern)
{
	ARRAY_PUSH(self->requests, (struct prune_request){ action, option, pattern });
}

static void hide(void *self, const char *pattern)
{
	request(self, PRUNE_HIDE, "--hide", pattern);
}

static void show(void *self, const char *pattern)
{
	request(self, PRUNE_SHOW, "--show", pattern);
}

static void root_at(void *self, const char *pattern)
{
	request(self, PRUNE_ROOT_AT, "--root-at", pattern);
}

static void leaf_at(void *self, const char *pattern)
{
	request(self, PRUNE_LEAF_AT, "--leaf-at", pattern);
}

static void collapse(void *self, const char *pattern)
{
	request(self, PRUNE_COLLAPSE, "--collapse", pattern);
}

static void shorten(void *self, const char *nothing)
{
	(void)nothing;
	request(self, PRUNE_SHORT, "--short", NULL);
}

static const struct option_spec options[] = {
	{ 0, "hide", "PATTERN", "remove matching stack frames", .call = hide },
	{ 0, "show", "PATTERN", "remove all other stack frames", .call = show },
	{ 0, "root-at", "PATTERN", "remove the callers of the outermost match", .call = root_at },
	{ 0, "leaf-at", "PATTERN", "remove what the innermost match calls", .call = leaf_at },
	{ 0, "collapse", "PATTERN", "fold neighbouring matches in one file into one stack frame",
	  .call = collapse },
	{ 0, "short", NULL, "drop parameter lists and clone suffixes from names", .call = shorten },
	{ 0 },
};

static void start(struct stage *stage)
{
	struct prune *self = (struct prune *)stage;
	self->pruner = pruner_create(stage->view, self->requests.items, self->requests.count);
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct sample pruned = *sample;
	prune(((struct prune *)stage)->pruner, &pruned);
	stage_emit_sample(stage, &pruned);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	if (item->kind == ITEM_TIMED)
		take_sample(stage, &item->sample);
	else
		stage_emit(stage, item);
}

static void finish(struct stage *stage)
{
	struct prune *self = (struct prune *)stage;
	pruner_finish(self->pruner);
	free(self->requests.items);
}

const struct stage_type sp_prune = {
	.command = {
	.name = "sp-prune",
	.task = TASK_EDIT,
	.operands = "[FILE]...",
	.summary = "Edit stacks, in the order of the options, and keep all weight.",
	.example = "sp-decode perf.data | sp-prune --hide mode=kernel --collapse file~libGLES | "
		   "sp-aggregate",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct prune),
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.finish = finish,
};
