#include "base/quantity.h"
#include "frames/causes/pace.h"
#include "output/table/frames/hitch_table.h"

struct hitches_stage {
	struct stage stage;
	struct hitch_settings settings;
	bool groups, labels, has_format;
	int format;
	const char *fail_above;
	double allowed; /* slow slices */
	bool allows_percent;
	struct hitches *hitches;
	struct pace_labeller labeller;
};

static const struct option_spec options[] = {
	{ 0, "budget", "DURATION", "a longer slice is slow (default: twice the median)",
	  DURATION_INTO(struct hitches_stage, settings.budget),
	  GIVEN(struct hitches_stage, settings.has_budget) },
	{ 'b', "by", "KEY", "causes are the rows of this field, label or pick",
	  INTO(struct hitches_stage, settings.by) },
	{ 0, "where", "PATTERN", "seek causes only among matching samples",
	  INTO(struct hitches_stage, settings.where) },
	{ 0, "short", NULL, "drop parameter lists and clone suffixes from names",
	  INTO(struct hitches_stage, settings.shortens) },
	{ 0, "causes", "N", "give up to N causes for each slow slice",
	  INTO(struct hitches_stage, settings.causes) },
	{ 0, "group", NULL, "print a row for each cause", INTO(struct hitches_stage, groups) },
	{ 0, "fail-above", "LIMIT", "exit 1 when more than N, or P%, of the slices are slow",
	  INTO(struct hitches_stage, fail_above) },
	{ 0, "label", NULL, "write the stream instead, labelled pace=slow or pace=normal",
	  INTO(struct hitches_stage, labels) },
	{ 'f', "format", TABLE_FORMATS, "the form of the output",
	  INTO(struct hitches_stage, format), GIVEN(struct hitches_stage, has_format) },
	{ 0 },
};

static void parse_limit(struct hitches_stage *self)
{
	struct text typed = text_trim(text_of(self->fail_above));
	uint64_t count;
	self->allows_percent = text_ends_with(typed, "%");
	if (self->allows_percent)
		self->allowed = parse_real("--fail-above",
					   text_trim((struct text){ typed.at, typed.size - 1 }));
	else if (parse_decimal(typed, &count))
		self->allowed = (double)count;
	else
		fail("--fail-above: '%.*s' is not a number of slices, such as 3, or a share, such "
		     "as 1%%; --budget says how long a slice may be",
		     TEXT_BRIEF(typed));
}

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct hitches_stage *self = (struct hitches_stage *)stage;
	struct hitch_settings *settings = &self->settings;
	(void)operands;
	if (self->labels && (self->groups || self->has_format || settings->by.count ||
			     settings->where.count || settings->causes || settings->shortens))
		fail("--label writes a stream, which takes only --budget and --fail-above; give "
		     "the other options to the filter that reads it");
	if (!self->labels && (stage->settings.compact || stage->settings.text))
		fail("--compact and --text are for the stream of --label; a table has --format");
	stage->writes_report = !self->labels;
	settings->causes = self->labels ? 0 : MAX(settings->causes, 1);
	if (self->fail_above)
		parse_limit(self);
}

static void start(struct stage *stage)
{
	struct hitches_stage *self = (struct hitches_stage *)stage;
	self->hitches = hitches_create(stage->view, &self->settings);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct hitches_stage *self = (struct hitches_stage *)stage;
	if (item->kind == ITEM_SAMPLE)
		hitches_add_sample(self->hitches, &item->sample);
	else
		hitches_add_item(self->hitches, item);
	if (self->labels)
		pace_hold(&self->labeller, &self->hitches->times, item);
}

static void judge(struct hitches_stage *self)
{
	const struct hitches *hitches = self->hitches;
	double slow = (double)hitches->slow_count;
	if (self->allows_percent)
		slow *= 100 * (1 - 1e-12) / (double)hitches->lengths.count;
	if (slow <= self->allowed)
		return;
	note("gate failed: %" PRIu64 " of %zu slices are slow, and --fail-above allows %s",
	     hitches->slow_count, hitches->lengths.count, self->fail_above);
	self->stage.status = EXIT_GATE_FAILED;
}

static void finish(struct stage *stage)
{
	struct hitches_stage *self = (struct hitches_stage *)stage;
	const char *problem = hitches_problem(self->hitches);
	if (problem)
		fail("%s", problem);
	hitches_finish(self->hitches);
	if (self->labels)
		pace_write(&self->labeller, &self->hitches->times, stage);
	else
		write_hitch_table(self->hitches, self->groups, (enum table_format)self->format,
				  stage->output);
	if (self->fail_above)
		judge(self);
	hitches_destroy(self->hitches);
}

const struct stage_type sp_hitches = {
	.command = {
	.name = "sp-hitches",
	.task = TASK_ANSWER,
	.operands = "[FILE]...",
	.summary = "Name the slow frames, and the cause of each.",
	.details = "The input is cut into frames by sp-window --during, --between or --split-at.",
	.example = "sp-window --during doFrame traced.sp | sp-blame thread=game | sp-hitches",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct hitches_stage),
	.prepare = prepare,
	.start = start,
	.item = take_item,
	.finish = finish,
};
