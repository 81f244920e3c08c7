#include "base/quantity.h"
#include "output/table/aggregate/call_tree.h"
#include "output/table/aggregate/summary.h"
#include "stream/fields.h"
#include "stream/repeat.h"
#include "stream/stage.h"

struct aggregate {
	struct stage stage;
	struct grouping_settings grouping;
	struct scale_settings scale;
	const char *least;
	bool per_slice, has_order;
	int per, order, format, tree_kind;
	uint64_t top;

	struct summary summary;
	struct call_tree *tree;
	uint64_t listed_gaps; /* where the rows invite a reading as shares of a thread's time */
	bool tracks_gaps, sums_repeats;
};

static const struct option_spec options[] = {
	{ 0, "inclusive", NULL, "also count the last key's values anywhere on the stack",
	  INTO(struct aggregate, grouping.inclusive) },
	{ 0, "tree", TREE_KINDS, "print the call tree, or the inverted one",
	  INTO(struct aggregate, tree_kind), GIVEN(struct aggregate, summary.is_tree),
	  .is_optional = true },
	{ 0, "cumulative", NULL, "add the share of each row and those above it",
	  INTO(struct aggregate, summary.is_cumulative) },
	{ 0, "columns", "KEY", "put the values of KEY side by side",
	  INTO(struct aggregate, grouping.columns) },
	{ 0, "frames", "N",
	  "add the amount per frame, for N frames; auto counts those of sp-frames",
	  INTO(struct aggregate, scale.frames) },
	{ 0, "frame-time", "DURATION", "the same, for frames of this length",
	  INTO(struct aggregate, scale.frame_time) },
	{ 0, "scale-to", "DURATION", "the same, as each row's share of DURATION",
	  INTO(struct aggregate, scale.scale_to) },
	{ 0, "per", "slice", "add the mean, p50, p95, p99 and max across slices",
	  INTO(struct aggregate, per), GIVEN(struct aggregate, per_slice) },
	{ 0, "sort", SORT_ORDERS, "the order of the rows", INTO(struct aggregate, order),
	  GIVEN(struct aggregate, has_order) },
	{ 0, "min", "PERCENT", "leave out rows with a smaller share (default in a tree: 1%)",
	  INTO(struct aggregate, least) },
	{ 'n', "top", "N", "print only the first N rows of each event",
	  INTO(struct aggregate, top) },
	{ 'f', "format", TABLE_FORMATS, "the form of the output", INTO(struct aggregate, format) },
	{ 0 },
};

static double parse_least(const char *typed)
{
	struct text number = text_trim(text_of(typed));
	number.size -= text_ends_with(number, "%");
	double percent = parse_real("--min", number);
	if (percent > 100)
		fail("--min takes a share, from 0%% to 100%%");
	return percent;
}

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct aggregate *self = (struct aggregate *)stage;
	struct summary *summary = &self->summary;
	if (summary->is_tree && operands->count &&
	    text_is_among(text_of(operands->items[0]), "callees callers"))
		fail("write --tree=%s, or ./%s for a file", operands->items[0], operands->items[0]);
	if (self->order == SORT_INCLUSIVE && !self->grouping.inclusive && !summary->is_tree)
		fail("--sort inclusive needs --inclusive");
	if (self->per_slice && self->grouping.columns)
		fail("--per slice and --columns do not combine; give that key to --by");
	if (summary->is_tree && (self->per_slice || self->grouping.columns ||
				 summary->is_cumulative || self->order == SORT_RULES))
		fail("--tree does not combine with --per, --columns, --cumulative or --sort rules");
	summary->least = self->least ? parse_least(self->least) : summary->is_tree;
	self->grouping.ends_in_frame = summary->is_tree;
	self->grouping.inclusive &= !summary->is_tree;
}

static bool has_key(const struct grouping *grouping, const char *titles)
{
	for (size_t i = 0; i < grouping->keys.count; i++)
		if (text_is_among(text_of(grouping->keys.items[i]->title), titles))
			return true;
	return false;
}

static enum trace_use trace_use_of(const struct aggregate *self)
{
	const struct grouping *grouping = self->summary.grouping;
	if (grouping->conditions.count || self->scale.frames)
		return USES_WHOLE_TRACE;
	bool reads_stacks = !self->stage.view->reads_only_leaves || self->per_slice;
	for (size_t i = 0; i < grouping->keys.count; i++) {
		const struct key *key = grouping->keys.items[i];
		struct text title = text_of(key->title);
		if (key->kind == KEY_OF_LEAF &&
		    text_is_among(title, "symbol file source address mode"))
			reads_stacks = true;
		else if (key->kind != KEY_OF_CONTEXT ||
			 !text_is_among(title, "event input thread tid pid state sched preempted"))
			return USES_WHOLE_TRACE;
	}
	return reads_stacks ? USES_ONLY_STACKS : USES_ONLY_STATES;
}

static void start(struct stage *stage)
{
	struct aggregate *self = (struct aggregate *)stage;
	struct grouping *grouping = grouping_create(stage->view, &self->grouping);
	self->summary.grouping = grouping;
	self->summary.scale = scale_parse(&self->scale);
	self->summary.spread = self->per_slice ? slice_spread_create(stage->view) : NULL;
	if (self->summary.is_tree)
		self->tree = call_tree_create(grouping, (enum tree_kind)self->tree_kind);
	if (self->format != FORMAT_TABLE &&
	    ((self->tree && has_key(grouping, "depth")) ||
	     (self->summary.is_cumulative && has_key(grouping, "cumulative_percent"))))
		fail("--by: a key has the name of an added column; write it as label.NAME");
	stage->view->reads_only_leaves = !self->tree && grouping_reads_only_leaves(grouping);
	stage->trace_use = trace_use_of(self);
	self->sums_repeats = !grouping_may_divide_time(grouping);
	stage->view->only_sums = stage->view->reads_only_leaves && self->sums_repeats &&
				 !self->per_slice && !self->scale.frames &&
				 stage->view->fields_read != UINT64_MAX;
	stage->view->reads_no_stacks = !grouping_reads_leaves(grouping);
	enum { GAPS_BY_THREAD = 20, GAPS_BY_STATE = 5 };
	if (has_key(grouping, "thread tid"))
		self->listed_gaps = self->top ? self->top : GAPS_BY_THREAD;
	else if (has_key(grouping, "state sched"))
		self->listed_gaps = GAPS_BY_STATE;
	self->tracks_gaps = self->format == FORMAT_TABLE || has_key(grouping, "state sched");
}

static inline uint32_t add_to_rows(struct aggregate *self, const struct sample *sample)
{
	struct summary *summary = &self->summary;
	uint32_t row = grouping_add(summary->grouping, sample);
	if (self->tree)
		call_tree_add(self->tree, sample, row);
	/* The paths of frames hold no thread's whole time. */
	if (self->tracks_gaps && !view_has_key(self->stage.view, KEY_PHASE))
		gaps_add(&summary->gaps, self->stage.view, sample, row != NO_ROW);
	return row;
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct aggregate *self = (struct aggregate *)stage;
	struct summary *summary = &self->summary;
	uint32_t row = add_to_rows(self, sample);
	if (summary->spread)
		slice_spread_add(summary->spread, sample, row,
				 grouping_weight_of(summary->grouping, sample));
}

static bool take_repeat(struct stage *stage, const struct sample *packed)
{
	struct aggregate *self = (struct aggregate *)stage;
	struct slice_spread *spread = self->summary.spread;
	bool is_slice_end = repeat_role(stage->dictionary, packed) == REPEAT_SLICE_END;
	if (spread && is_slice_end)
		slice_spread_note_end(spread, unpack_slice_end(packed));
	if (is_slice_end || stage_skip_timed_repeats(stage, packed))
		return true;
	struct repeat repeat = unpack_repeat(stage->dictionary, packed);
	if (!self->sums_repeats || !repeat.amount)
		return false;
	struct sample sum = repeat_piece(
		stage->dictionary, &repeat,
		(struct span){ repeat.span.begin, repeat.span.begin + repeat.covered });
	uint32_t row = add_to_rows(self, &sum);
	if (spread && row != NO_ROW && grouping_weight_of(self->summary.grouping, &sum))
		slice_spread_add_repeat(spread, row, repeat.span);
	return true;
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct summary *summary = &((struct aggregate *)stage)->summary;
	grouping_note(summary->grouping, item);
	if (item->kind != ITEM_END)
		return;
	if (summary->spread)
		slice_spread_end_segment(summary->spread, summary->grouping);
	gaps_end_segment(&summary->gaps, &stage->view->segment);
}

static struct ranking rank(const struct aggregate *self)
{
	struct grouping *grouping = self->summary.grouping;
	enum sort_order order = (enum sort_order)self->order;
	if (self->tree)
		return call_tree_rank(self->tree, order, self->top, self->summary.least);
	size_t first_key = grouping->columns_key == 1 ? 2 : 1;
	if (!self->has_order && grouping->time_key == first_key &&
	    key_is_time(grouping->keys.items[first_key]))
		order = SORT_KEY;
	return rank_rows_above(grouping, order, self->top, self->summary.least);
}

static void finish(struct stage *stage)
{
	struct aggregate *self = (struct aggregate *)stage;
	struct summary *summary = &self->summary;
	grouping_finish(summary->grouping);
	scale_check(&summary->scale, summary->grouping);
	scale_warn_of_slices(&summary->scale, summary->grouping);
	if (summary->spread)
		slice_spread_finish(summary->spread, summary->grouping);
	gaps_finish(&summary->gaps);
	dictionary_reset(stage->dictionary); /* the table can then have its memory */
	summary->ranking = rank(self);
	if (summary->least > 0 && summary->grouping->rows.count && !summary->ranking.lines.count)
		warning("no row reaches %g%% of the input; lower --min, or narrow the input with "
			"sp-select",
			summary->least);
	if (self->format == FORMAT_TABLE) {
		write_readable_summary(summary, stage->output);
		if (self->listed_gaps)
			write_gaps(&summary->gaps, self->listed_gaps, stage->output);
	} else {
		write_exact_summary(summary, (enum table_format)self->format, stage->output);
		note_gaps(&summary->gaps);
	}

	if (summary->spread)
		slice_spread_destroy(summary->spread);
	if (self->tree)
		call_tree_destroy(self->tree);
	gaps_release(&summary->gaps);
	ranking_release(&summary->ranking);
	grouping_destroy(summary->grouping);
}

const struct stage_type sp_aggregate = {
	.command = {
	.name = "sp-aggregate",
	.task = TASK_ANSWER,
	.operands = "[FILE]...",
	.summary = "Sum a stream into a table.",
	.details = "Fields: symbol, file, source, address and mode of the leaf; thread, tid, pid, "
		   "cpu,\n"
		   "state, preempted and input. Picks: innermost|outermost [N] P [above|below Q], "
		   "and\n"
		   "callers|callees [N] P. See samplepipe-rules(5).",
	.example =
		"sp-decode perf.data | sp-aggregate --by thread --by 'callers malloc' --frames 300",
	.tables = { { grouping_options, offsetof(struct aggregate, grouping) }, { options }, PATTERN_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct aggregate),
	.writes_report = true,
	.prepare = prepare,
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.repeat = take_repeat,
	.finish = finish,
};
