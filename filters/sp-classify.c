#include "frames/rules/built_in.h"
#include "match/classifier.h"
#include "output/table/explanation.h"
#include "stream/stage.h"

struct classify {
	struct stage stage;
	struct arguments inline_rules;
	const char *path, *label, *built_in;
	struct rules rules;
	struct classifier *classifier;
	struct explanation *explanation;
	bool owes_classes;
};

/* Like --help, it needs no input. */
static void show_built_in(void *settings, const char *name)
{
	(void)settings;
	struct output *output = output_open(NULL);
	output_add(output, built_in_rules(name));
	output_close(output);
	exit(0);
}

static const struct option_spec options[] = {
	{ 0, "builtin", "NAME", "use built-in rules in place of a RULES file: graphics or kinds",
	  INTO(struct classify, built_in) },
	{ 0, "show-builtin", "NAME", "print that rule file, to read or to edit",
	  .call = show_built_in },
	{ 'r', "rule", "'CLASS: PATTERN'", "a rule or %directive, in place of a RULES file",
	  INTO(struct classify, inline_rules) },
	{ 0, "label", "NAME", "name the label (default: the file's %label, or class)",
	  INTO(struct classify, label) },
	{ 0, "explain", NULL, "report what each rule decided, in place of the stream",
	  INTO(struct classify, stage.writes_report) },
	{ 0 },
};

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct classify *self = (struct classify *)stage;
	if (!self->inline_rules.count && !self->built_in)
		self->path = operands_take(operands, "RULES file, --builtin or -r");
}

static void start(struct stage *stage)
{
	struct classify *self = (struct classify *)stage;
	if (self->path)
		rules_read_file(&self->rules, stage->view, self->path);
	for (size_t i = 0; i < self->inline_rules.count; i++)
		rules_add_inline(&self->rules, stage->view, self->inline_rules.items[i]);
	if (self->built_in)
		rules_read_built_in(&self->rules, stage->view, self->built_in);
	if (self->label)
		rules_set_label(&self->rules, text_of(self->label), "--label");
	self->classifier = classifier_create(stage->view, &self->rules);
	if (stage->writes_report)
		self->explanation = explanation_create(stage->view, &self->rules);
}

/* Ours follow any earlier ones, which lead in rule order. */
static void emit_classes(struct classify *self)
{
	struct buffer record = { 0 };
	classifier_build_record(self->classifier, &record);
	stage_emit_record(&self->stage, buffer_text(&record));
	buffer_release(&record);
	self->owes_classes = false;
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct classify *self = (struct classify *)stage;
	if (self->owes_classes)
		emit_classes(self);
	struct sample classified = *sample;
	int outcome = classify(self->classifier, &classified);
	if (self->explanation)
		explanation_add(self->explanation, sample, outcome);
	else
		stage_emit_sample(stage, &classified);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct classify *self = (struct classify *)stage;
	if (self->explanation)
		return;
	if (item->kind == ITEM_TIMED) {
		take_sample(stage, &item->sample);
		return;
	}
	if (self->owes_classes && item->kind != ITEM_RECORD)
		emit_classes(self);
	self->owes_classes |= item->kind == ITEM_BEGIN;
	stage_emit(stage, item);
}

static void finish(struct stage *stage)
{
	struct classify *self = (struct classify *)stage;
	if (self->explanation) {
		rules_check_fields(&self->rules);
		explanation_finish(self->explanation, classifier_default(self->classifier),
				   stage->output);
	} else {
		rules_finish(&self->rules);
	}
	classifier_destroy(self->classifier);
	rules_release(&self->rules);
}

const struct stage_type sp_classify = {
	.command = {
	.name = "sp-classify",
	.task = TASK_EDIT,
	.operands = "RULES [FILE]...",
	.summary = "Label each sample and frame with a class, by rules.",
	.details = "RULES has a line 'CLASS: PATTERN' for each rule. See samplepipe-rules(5).",
	.example = "sp-decode perf.data | sp-classify layers.rules | sp-aggregate --by layer",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct classify),
	.prepare = prepare,
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.finish = finish,
};
