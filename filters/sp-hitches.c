/* Names the slow frames, and the cause of each. */
#include "base/escape.h"
#include "base/quantity.h"
#include "frames/causes/pace.h"
#include "frames/causes/sentences.h"
#include "frames/path/path_record.h"
#include "output/table/frames/hitch_table.h"
#include "stream/closing.h"
#include "stream/record.h"
#include "stream/repeat.h"

struct hitches_stage {
	struct stage stage;
	struct hitch_settings settings;
	struct hitch_layout layout;
	bool labels, has_format, is_live;
	int format;
	const char *fail_above;
	double allowed; /* slow frames */
	bool allows_percent;
	struct hitches *hitches;
	struct pace_labeller labeller;
	bool has_early_lines, is_incomplete;
};

static const struct option_spec options[] = {
	{ 0, "budget", "DURATION", "a longer frame is slow, whatever its deadline",
	  DURATION_INTO(struct hitches_stage, settings.budget),
	  GIVEN(struct hitches_stage, settings.has_budget) },
	{ 0, "all", NULL, "list every frame, not only the slow ones",
	  INTO(struct hitches_stage, layout.all) },
	{ 'n', "top", "N", "print only the N worst frames or causes",
	  INTO(struct hitches_stage, layout.top) },
	{ 'b', "by", "KEY", "causes are the rows of this field, label or pick",
	  INTO(struct hitches_stage, settings.by) },
	{ 0, "where", "PATTERN", "seek causes only among matching samples",
	  INTO(struct hitches_stage, settings.where) },
	{ 0, "short", NULL, "drop parameter lists and clone suffixes from names",
	  INTO(struct hitches_stage, settings.shortens) },
	{ 0, "causes", "N", "give up to N causes for each slow frame",
	  INTO(struct hitches_stage, settings.causes) },
	{ 0, "group", NULL, "print a row for each cause",
	  INTO(struct hitches_stage, layout.groups) },
	{ 0, "fail-above", "LIMIT", "exit 1 when more than N, or P%, of the frames are slow",
	  INTO(struct hitches_stage, fail_above) },
	{ 0, "live", NULL, "also print each slow frame as it comes",
	  INTO(struct hitches_stage, is_live) },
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
		fail("--fail-above: '%.*s' is not a number of frames, such as 3, or a share, such "
		     "as 1%%; --budget says how long a frame may be",
		     TEXT_BRIEF(typed));
}

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct hitches_stage *self = (struct hitches_stage *)stage;
	struct hitch_settings *settings = &self->settings;
	(void)operands;
	if (self->labels && (self->layout.groups || self->has_format || settings->by.count ||
			     settings->where.count || settings->causes || settings->shortens ||
			     self->layout.all || self->layout.top || self->is_live))
		fail("--label writes a stream, which takes only --budget and --fail-above; give "
		     "the other options to the filter that reads it");
	if (!self->labels && (stage->settings.compact || stage->settings.text))
		fail("--compact and --text are for the stream of --label; a table has --format");
	if (self->layout.all && self->layout.groups)
		fail("--all lists frames and --group lists causes; give one of them");
	stage->writes_report = !self->labels;
	self->layout.format = (enum table_format)self->format;
	settings->is_for_summary = self->format == FORMAT_TABLE;
	settings->causes = self->labels ? 0 : MAX(settings->causes, 1);
	if (self->fail_above)
		parse_limit(self);
}

static void start(struct stage *stage)
{
	struct hitches_stage *self = (struct hitches_stage *)stage;
	self->hitches = hitches_create(stage->view, &self->settings);
	stage->view->skips_markers =
		!self->labels && !self->settings.by.count && !self->settings.where.count;
}

/* The lines go before a table for people, and otherwise to standard error. */
static void tell_early(struct hitches_stage *self, uint64_t slice)
{
	struct hitches *hitches = self->hitches;
	struct output *output = self->stage.output;
	if (!hitches_explain_early(hitches, hitches->table.first + slice))
		return;
	struct buffer line = { 0 };
	add_frame_line(&line, hitches, hitches->slow.items);
	if (self->format == FORMAT_TABLE && !self->stage.settings.output) {
		escape_printable(&output->buffer, buffer_text(&line));
		output_add(output, TEXT("\n"));
		output_flush(output);
		self->has_early_lines = true;
	} else {
		note("%s", buffer_string(&line));
	}
	buffer_release(&line);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct hitches_stage *self = (struct hitches_stage *)stage;
	uint64_t slice;
	if (item->kind == ITEM_SAMPLE)
		hitches_add_sample(self->hitches, &item->sample);
	else
		hitches_add_item(self->hitches, item);
	stage->view->lists_missing = self->hitches->table.has_frames && !self->labels &&
				     stage->view->segment.number == 1;
	if (self->labels)
		pace_hold(&self->labeller, &self->hitches->table, item);
	self->is_incomplete |=
		item->kind == ITEM_RECORD && record_is(item->record, INCOMPLETE_RECORD);
	if (self->is_live && item->kind == ITEM_RECORD &&
	    parse_path_end_record(&stage->view->segment, item->record, &slice))
		tell_early(self, slice);
}

/* Why the frames cannot show that the program is fast enough; or NULL. */
static const char *find_missing_evidence(const struct hitches_stage *self)
{
	const struct frame_table *table = &self->hitches->table;
	bool has_judged = false, can_lose_frames = false;
	for (size_t i = 0; i < table->surfaces.count; i++) {
		const struct surface *surface = &table->surfaces.items[i];
		for (size_t row = 0; row < surface->rows.count && !has_judged; row++)
			has_judged = !table->rows.items[surface->rows.items[row]].is_first;
		can_lose_frames |= !surface->is_sliced && (surface->source == SOURCE_MARKER ||
							   surface->source == SOURCE_BUFFERS);
		if (surface->source == SOURCE_STARTUP && !table->has_budget)
			return "a launch has no deadline; say with --budget how long it may take";
	}
	if (!has_judged)
		return "the program finished no frame after its first; record for longer";
	if (table->has_frames && !table->has_budget && table->count < 2 &&
	    table->surfaces.items[0].uses_budget)
		return "one frame has no others to be compared with; say with --budget how long it "
		       "may take";
	if (can_lose_frames && table->view->totals.lost)
		return "the trace lost events, and slow frames may have gone with them; record it "
		       "again with a larger buffer";
	if (table->has_frames && self->is_incomplete)
		return "parts of the trace are lost or damaged, and slow frames may have gone with "
		       "them; "
		       "follow sp-decode's warning, and record it again";
	return NULL;
}

static void judge(struct hitches_stage *self)
{
	const struct frame_table *table = &self->hitches->table;
	double slow = (double)table->slow;
	if (self->allows_percent && table->count)
		slow *= 100 * (1 - 1e-12) / (double)table->count;
	if (slow > self->allowed) {
		note("gate failed: %" PRIu64 " of %" PRIu64
		     " %s are slow, and --fail-above allows %s",
		     table->slow, table->count, table->has_frames ? "frames" : "slices",
		     self->fail_above);
		self->stage.status = EXIT_GATE_FAILED;
	} else if (find_missing_evidence(self)) {
		warning("--fail-above cannot pass: %s", find_missing_evidence(self));
		self->stage.status = EXIT_ERROR;
	}
}

static void finish(struct stage *stage)
{
	struct hitches_stage *self = (struct hitches_stage *)stage;
	const char *problem = hitches_problem(self->hitches);
	if (problem)
		fail("%s", problem);
	hitches_finish(self->hitches);
	if (self->has_early_lines)
		output_add(stage->output, TEXT("\n"));
	if (self->labels)
		pace_write(&self->labeller, &self->hitches->table, stage);
	else
		write_hitch_table(self->hitches, self->layout, stage->output);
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
	.details = "The frames come from sp-frames, or are the slices of sp-window.",
	.example = "sp-decode trace.pftrace | sp-frames | sp-blame | sp-hitches",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct hitches_stage),
	.prepare = prepare,
	.start = start,
	.item = take_item,
	.repeat = stage_skip_timed_repeats,
	.finish = finish,
};
