#include "edit/busiest.h"
#include "match/pattern.h"

struct select {
	struct stage stage;
	bool invert, keeps_busiest;
	const char *source;
	struct pattern *pattern;
	struct busiest busiest;
	bool dropped_any; /* in this segment */
};

static const struct option_spec options[] = {
	{ 'v', "invert", NULL, "keep the samples that do not match", INTO(struct select, invert) },
	{ 0, "busiest", NULL, "keep only the matching thread with the most on-CPU weight",
	  INTO(struct select, keeps_busiest) },
	{ 0 },
};

static void prepare(struct stage *stage, struct arguments *operands)
{
	((struct select *)stage)->source = operands_take(operands, "PATTERN");
}

static void start(struct stage *stage)
{
	struct select *self = (struct select *)stage;
	self->pattern = pattern_compile(stage->view, text_of(self->source), "pattern");
	stage->view->needs_weights |= self->keeps_busiest;
}

static void keep(struct select *self, const struct stream_item *item)
{
	if (self->keeps_busiest)
		busiest_write(&self->busiest, &self->stage, item);
	else
		stage_emit(&self->stage, item);
}

static void keep_span(struct select *self)
{
	struct buffer span = { 0 };
	if (build_implied_span(&span, &self->stage.view->segment))
		keep(self,
		     &(struct stream_item){ .kind = ITEM_RECORD, .record = buffer_text(&span) });
	buffer_release(&span);
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct select *self = (struct select *)stage;
	if (pattern_matches(self->pattern, sample) == self->invert)
		self->dropped_any = true;
	else if (self->keeps_busiest)
		keep(self, &(struct stream_item){ .kind = ITEM_SAMPLE, .sample = *sample });
	else
		stage_emit_sample(stage, sample);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct select *self = (struct select *)stage;
	if (item->kind == ITEM_BEGIN)
		self->dropped_any = self->keeps_busiest;
	if (item->kind == ITEM_END && self->dropped_any)
		keep_span(self);
	if (item->kind != ITEM_TIMED ||
	    pattern_matches(self->pattern, &item->sample) != self->invert)
		keep(self, item);
}

static void finish(struct stage *stage)
{
	struct select *self = (struct select *)stage;
	pattern_finish(self->pattern);
	pattern_destroy(self->pattern);
}

const struct stage_type sp_select = {
	.command = {
	.name = "sp-select",
	.task = TASK_EDIT,
	.operands = "PATTERN [FILE]...",
	.summary = "Keep the samples whose stack matches PATTERN.",
	.details = "A pattern is REGEX (in the symbol), FIELD~REGEX, FIELD=TEXT, has TERM or leaf "
		   "TERM,\n"
		   "joined by not, and, or and { }. See samplepipe-rules(5).",
	.example =
		"sp-decode perf.data | sp-select 'thread~apply and not has malloc' | sp-aggregate",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct select),
	.prepare = prepare,
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.finish = finish,
};
