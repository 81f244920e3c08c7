#include "edit/merged_records.h"
#include "edit/merger.h"

struct merge {
	struct stage stage;
	struct merged_records records;
	struct merger *merger;
	bool keeps_runs;
};

static const struct option_spec options[] = {
	{ 0, "runs", NULL, "keep a segment for each input, for sp-diff --runs",
	  INTO(struct merge, keeps_runs) },
	{ 0, "addresses", NULL, "keep addresses, for sp-annotate and sp-symbolize",
	  INTO(struct merge, records.keeps_addresses) },
	{ 0 },
};

static void start(struct stage *stage)
{
	struct merge *self = (struct merge *)stage;
	stage->view->needs_weights = true;
	self->merger = merger_create(stage->view->dictionary, self->records.keeps_addresses);
	stage->dictionary = merger_dictionary(self->merger);
}

static void write_sums(struct merge *self, const struct stream_totals *totals)
{
	merged_records_write_others(&self->records, &self->stage);
	merger_write(self->merger, &self->stage);
	merged_records_write_end(&self->records, totals, &self->stage);
	merged_records_release(&self->records);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct merge *self = (struct merge *)stage;
	if (item->kind == ITEM_SAMPLE)
		merger_add(self->merger, &item->sample);
	else if (item->kind != ITEM_TIMED)
		merged_records_add(&self->records, stage->view, item);
	if (self->keeps_runs && item->kind == ITEM_BEGIN) {
		/* This hands on the last run's end, at which a later stage may reset the ids. */
		merged_records_write_meta(&self->records, stage);
		merger_restart(self->merger);
	} else if (self->keeps_runs && item->kind == ITEM_END) {
		struct stream_totals totals = { 0 };
		totals_add_segment(&totals, &stage->view->segment);
		write_sums(self, &totals);
	}
}

static void finish(struct stage *stage)
{
	struct merge *self = (struct merge *)stage;
	if (!self->keeps_runs) {
		merged_records_write_meta(&self->records, stage);
		write_sums(self, &stage->view->totals);
	}
	merger_destroy(self->merger);
}

const struct stage_type sp_merge = {
	.command = {
	.name = "sp-merge",
	.task = TASK_EDIT,
	.operands = "[FILE]...",
	.summary = "Drop times and ids, and sum equal samples into one small stream.",
	.example = "sp-decode run*.data | sp-classify layers.rules | sp-merge --runs -c -o baseline.sp",
	.tables = { { options }, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct merge),
	.renumbers = true,
	.start = start,
	.item = take_item,
	.finish = finish,
};
