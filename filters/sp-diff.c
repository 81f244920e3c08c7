#include "output/diff/change_table.h"
#include "output/diff/gate.h"
#include "stream/chain/driver.h"

struct diff {
	struct stage stage;
	struct side_settings sides;
	struct scale_settings scale;
	struct arguments limits;
	bool has_figure;
	int per, order, format;
	uint64_t top;

	const char *other_path;
	enum side_index own_side; /* the one that is this stage's input */
	struct comparison comparison;
	struct gate gate;
};

/* Sums the side that is an operand. */
struct other_side {
	struct stage stage;
	struct side *side;
};

static const struct option_spec options[] = {
	{ 0, "runs", NULL, "take each segment as one run, and judge by the spread between runs",
	  INTO(struct diff, sides.has_runs) },
	{ 0, "inclusive", NULL, "count the last key's values anywhere on the stack",
	  INTO(struct diff, sides.grouping.inclusive) },
	{ 0, "frames", "A[,B]",
	  "compare amounts per frame, for A frames in BASE and B in NEW, or auto",
	  INTO(struct diff, scale.frames) },
	{ 0, "frame-time", "A[,B]", "the same, for frames of these lengths",
	  INTO(struct diff, scale.frame_time) },
	{ 0, "scale-to", "A[,B]", "the same, as each row's share of these durations",
	  INTO(struct diff, scale.scale_to) },
	{ 0, "per", "slice", "compare a figure of each row's weight across slices",
	  INTO(struct diff, per), GIVEN(struct diff, sides.per_slice) },
	{ 0, "stat", SPREAD_FIGURE_NAMES, "that figure", INTO(struct diff, sides.figure),
	  GIVEN(struct diff, has_figure) },
	{ 0, "fail-above", "LIMIT",
	  "exit 1 when a row grows by more than noise and every LIMIT (5%, 0.2ms)",
	  INTO(struct diff, limits) },
	{ 0, "sort", CHANGE_ORDERS, "the order of the rows", INTO(struct diff, order) },
	{ 'n', "top", "N", "print only the first N rows of each event", INTO(struct diff, top) },
	{ 'f', "format", TABLE_FORMATS, "the form of the output", INTO(struct diff, format) },
	{ 0 },
};

static void start_other(struct stage *stage)
{
	side_start(((struct other_side *)stage)->side, stage->view);
}

static void add_to_other(struct stage *stage, const struct sample *sample)
{
	side_take_sample(((struct other_side *)stage)->side, sample);
}

static void note_in_other(struct stage *stage, const struct stream_item *item)
{
	side_take(((struct other_side *)stage)->side, item);
}

static void finish_other(struct stage *stage)
{
	side_finish(((struct other_side *)stage)->side);
}

static void read_other(struct diff *diff)
{
	static const struct stage_type type = { .size = sizeof(struct other_side),
						.writes_report = true,
						.start = start_other,
						.sample = add_to_other,
						.item = note_in_other,
						.finish = finish_other };
	struct other_side *other = (struct other_side *)stage_create(&type);
	other->side = &diff->comparison.sides[SIDES - 1 - diff->own_side];
	other->stage.settings.allow_truncated = diff->stage.settings.allow_truncated;
	other->stage.settings.fixed_strings = diff->stage.settings.fixed_strings;
	drive_stages(&other->stage, (struct arguments){ &diff->other_path, 1, 0 }, NULL);
}

/* After another stage, that one's stream is NEW, or else the side that is given as -. */
static void prepare(struct stage *stage, struct arguments *files)
{
	struct diff *self = (struct diff *)stage;
	bool is_base_piped = files->count == SIDES && !strcmp(files->items[0], "-");
	bool is_new_piped = files->count == SIDES && !strcmp(files->items[1], "-");
	if ((files->count != SIDES && (stage->is_first || files->count != 1)) ||
	    (is_base_piped && is_new_piped))
		fail("give two streams, BASE and NEW, of which one may be - for standard input");
	self->own_side = is_base_piped && !stage->is_first ? BASE_SIDE : NEW_SIDE;
	self->other_path = self->own_side == BASE_SIDE ? files->items[--files->count]
						       : operands_take(files, "BASE");
	struct scale scales[SIDES];
	scale_parse_pair(&self->scale, scales);
	if (self->has_figure && !self->sides.per_slice)
		fail("--stat needs --per slice");
	if (self->sides.per_slice && scales[BASE_SIDE].kind)
		fail("--per slice counts the slices itself, so it takes no --frames, --frame-time "
		     "or --scale-to");
	struct side *sides = self->comparison.sides;
	sides[BASE_SIDE] = (struct side){ "BASE", &self->sides, .scale = scales[BASE_SIDE] };
	sides[NEW_SIDE] = (struct side){ "NEW", &self->sides, .scale = scales[NEW_SIDE] };
	self->comparison.order = (enum change_order)self->order;
	self->gate = gate_parse(self->limits, !side_gives_shares(sides));
}

static struct side *own_side(struct stage *stage)
{
	struct diff *self = (struct diff *)stage;
	return &self->comparison.sides[self->own_side];
}

static void start(struct stage *stage)
{
	read_other((struct diff *)stage);
	side_start(own_side(stage), stage->view);
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	side_take_sample(own_side(stage), sample);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	side_take(own_side(stage), item);
}

static void finish(struct stage *stage)
{
	struct diff *self = (struct diff *)stage;
	struct comparison *comparison = &self->comparison;
	side_finish(own_side(stage));
	compare_sides(comparison);
	if (self->limits.count && gate_judge(&self->gate, comparison))
		stage->status = EXIT_GATE_FAILED;
	write_changes(comparison, self->top, (enum table_format)self->format, stage->output);
	output_flush(stage->output);
	if (self->limits.count)
		gate_report(&self->gate, comparison);
	comparison_release(comparison);
}

const struct stage_type sp_diff = {
	.command = {
	.name = "sp-diff",
	.task = TASK_ANSWER,
	.operands = "BASE NEW",
	.summary = "Compare two streams row by row, and fail when one row has grown.",
	.example =
		"sp-diff --runs --by layer --frames 300 --fail-above 5% base.sp new.sp",
	.tables = { { grouping_options, offsetof(struct diff, sides.grouping) }, { options }, PATTERN_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct diff),
	.writes_report = true,
	.prepare = prepare,
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.repeat = stage_skip_timed_repeats,
	.finish = finish,
};
