#include "output/web/report.h"

#include "base/limits.h"
#include "output/svg/flame_boxes.h"
#include "output/web/document.h"
#include "output/web/piece_packing.h"
#include "output/web/report_tables.h"

enum { MOST_NAME_BYTES = 32 << 20, FEWEST_BOXES = 1000 };
enum { BOXES_PER_PIECE = 4 }; /* with more, merging pieces saves little */

struct report {
	struct stage stage;
	struct plot_options options;
	struct legend legend;
	struct flame_stacks stacks;
	struct journal journal;
	struct tracks tracks;
	struct hitches *hitches;

	/* At the end of the input. */
	struct frame_list frames;
	uint32_t *moved; /* by an entry's node: its node now */
	size_t entry_nodes;
	struct buffer tables;
	struct document document;
};

static void start(struct stage *stage)
{
	struct report *report = (struct report *)stage;
	uint64_t budget = report->options.budget;
	report->legend = (struct legend){ .view = stage->view, .by = report->options.by };
	report->journal = journal_open(stage->view);
	report->hitches = hitches_create(
		stage->view, &(struct hitch_settings){
				     .has_budget = budget != 0, .budget = budget, .causes = 1 });
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct report *report = (struct report *)stage;
	class_id class = legend_add_sample(&report->legend, sample);
	uint32_t node = flame_stacks_add(&report->stacks, &report->legend, sample, class);
	uint32_t frame = NOT_SLICED;
	if (!report->hitches->times.is_unsliced) {
		frame = slice_times_add_sample(&report->hitches->times, sample);
		hitches_add_sample(report->hitches, sample);
	}
	journal_add(&report->journal, sample, class, node, frame);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct report *report = (struct report *)stage;
	hitches_add_item(report->hitches, item);
	if (item->kind == ITEM_TIMED)
		tracks_add(&report->tracks, stage->view, &item->sample);
	if (item->kind == ITEM_END)
		journal_end_segment(&report->journal, report->hitches->times.all.count);
}

/* Returns the share of it that would fit. */
static double pack(struct report *report, const struct flame_boxes *boxes,
		   struct piece_source source, size_t *pieces)
{
	struct packed packed = { 0 };
	uint32_t *box_of = allocate(report->entry_nodes, sizeof(*box_of));
	for (size_t node = 0; node < report->entry_nodes; node++)
		box_of[node] = boxes->box_of[report->moved[node]];
	source.box_of = box_of;
	flame_boxes_pack(boxes, &report->legend, &packed);
	*pieces = pack_pieces(&source, &packed);
	free(box_of);
	if (*pieces > LIMIT_REPORT_PIECES) {
		packed_release(&packed);
		return (double)LIMIT_REPORT_PIECES / (double)*pieces;
	}
	pack_frames(&report->frames, &report->journal, &packed);
	buffer_add(&packed_column(&packed, "tables")->bytes, buffer_text(&report->tables));
	packed_write(&packed, &report->document.data);
	return (double)LIMIT_REPORT_BYTES / (double)report->document.data.size;
}

/* Merges pieces and folds calls until they fit, and notes how far that went. */
static void add_packed_data(struct report *report)
{
	struct buffer *data = &report->document.data, *notes = &report->document.notes;
	struct piece_source source = { &report->journal, .frames = &report->frames };
	struct flame_budget budget = { LIMIT_FLAME_BOXES, MOST_NAME_BYTES };
	struct flame_boxes boxes = flame_boxes_choose(&report->stacks, budget);
	if (spool_size(&report->journal.entries) / sizeof(struct journal_entry) >
	    LIMIT_REPORT_SAMPLES)
		coarsen_grain(&source);
	buffer_add(data, TEXT(",\n\"packed\":"));
	size_t start = data->size, pieces;
	for (double share; (share = pack(report, &boxes, source, &pieces)) < 1;
	     data->size = start) {
		bool merges = pieces > boxes.list.count / BOXES_PER_PIECE;
		bool folds = (!merges || grain_is_coarse(&source)) &&
			     boxes.list.count - boxes.rests.count > FEWEST_BOXES;
		if (!((merges || !folds) && coarsen_grain(&source)) && !folds)
			fail("the input has too many frames or threads for one page; narrow it "
			     "with sp-window or sp-select");
		if (folds) {
			budget = flame_budget_share(&boxes, budget, 0.7 * share);
			flame_boxes_release(&boxes);
			boxes = flame_boxes_choose(&report->stacks, budget);
		}
	}
	add_folding_note(notes, &boxes);
	buffer_add_byte(notes, '\n');
	add_grain_note(notes, &source);
	flame_boxes_release(&boxes);
}

static void describe(struct report *report)
{
	const struct frame_list *frames = &report->frames;
	const struct journal *journal = &report->journal;
	const struct stream_totals *totals = &report->stage.view->totals;
	struct document *document = &report->document;
	document->title = report->options.title ? text_of(report->options.title)
			  : frames->count	? TEXT("Frame report")
						: TEXT("Profile report");
	add_frames_summary(frames, &document->frames);
	legend_add_summary(&report->legend, &document->samples);
	if (journal->segments.count > 1 && !journal->lacks_times)
		buffer_printf(&document->samples, " %zu recordings lie end to end.",
			      journal->segments.count);
	if (totals->lost)
		buffer_printf(&document->samples, " The recorder lost %" PRIu64 " %s.",
			      totals->lost, totals->is_traced ? "events" : "more");
	add_tracks_note(&document->notes, &report->tracks);
	buffer_add_byte(&document->notes, '\n');
	if (frames->problem) {
		note("the report names no causes: %s", frames->problem);
		buffer_printf(&document->notes, "No causes are named: %s.\n", frames->problem);
	}

	legend_add_data(&report->legend, &document->data);
	buffer_printf(&document->data,
		      ",\"isTraced\":%s,\"isBlamed\":%s,\"span\":%" PRIu64 ",\"laneLimit\":%" PRIu64
		      ",\"budget\":%" PRIu64 ",\"median\":%" PRIu64,
		      totals->is_traced ? "true" : "false", journal->is_blamed ? "true" : "false",
		      journal->lacks_times ? 0 : journal->span, report->options.threads,
		      report->hitches->budget,
		      frames->is_judged ? hitches_percentile(report->hitches, 50) : 0);
}

static void finish(struct stage *stage)
{
	struct report *report = (struct report *)stage;
	legend_finish(&report->legend);
	report->frames = judge_frames(report->hitches);
	report->entry_nodes = report->stacks.tree.calls.count;
	report->moved = flame_stacks_finish(&report->stacks);
	tracks_thin(&report->tracks, LIMIT_REPORT_MARKERS, LIMIT_MARKER_ROWS);
	add_report_tables(&report->tables, &report->journal, &report->legend, &report->frames,
			  &report->tracks);
	describe(report);
	add_packed_data(report);
	document_write(&report->document, stage->output);

	buffer_release(&report->tables);
	free(report->moved);
	hitches_destroy(report->hitches);
	tracks_release(&report->tracks);
	journal_close(&report->journal);
	flame_stacks_release(&report->stacks);
	legend_release(&report->legend);
}

struct stage *report_plot_create(struct plot_options options)
{
	static const struct stage_type type = { .size = sizeof(struct report),
						.start = start,
						.sample = take_sample,
						.item = take_item,
						.finish = finish };
	struct report *report = (struct report *)stage_create(&type);
	report->options = options;
	return &report->stage;
}
