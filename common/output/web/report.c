/* The report's HTML: its heading, warnings, style, data and script. The script draws the rest. */
#include "output/web/report.h"

#include "base/escape.h"
#include "base/limits.h"
#include "output/svg/flame_boxes.h"
#include "output/svg/frame_rows.h"
#include "output/web/piece_packing.h"
#include "output/web/privacy.h"
#include "output/web/report_tables.h"

static const unsigned char script[] = {
#include "output/web/script/report.bundle.inc"
};
static const unsigned char style_sheet[] = {
#include "output/web/script/report.css.inc"
};

enum { MOST_NAME_BYTES = 32 << 20, FEWEST_BOXES = 1000 };
enum { BOXES_PER_PIECE = 4 }; /* with more, merging pieces saves little */

struct report {
	struct stage stage;
	struct plot_options options;
	struct legend legend;
	struct flame_stacks stacks;
	struct sample_log log;
	struct tracks tracks;
	struct hitches *hitches;

	/* At the end of the input. */
	struct frames_summary summary;
	struct axis axis;
	uint32_t *moved; /* by an entry's node: its node now */
	size_t entry_nodes;
	struct buffer tables, data;
	struct buffer notes; /* a line for each */
};

static void start(struct stage *stage)
{
	struct report *report = (struct report *)stage;
	report->legend = (struct legend){ .view = stage->view, .by = report->options.by };
	report->log = sample_log_open(stage->view);
	report->hitches = plot_hitches_create(stage->view, &report->options);
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct report *report = (struct report *)stage;
	class_id class = legend_add_sample(&report->legend, sample);
	uint32_t node = flame_stacks_add(&report->stacks, &report->legend, sample, class);
	hitches_add_sample(report->hitches, sample);
	sample_log_add(&report->log, sample, class, node);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct report *report = (struct report *)stage;
	hitches_add_item(report->hitches, item);
	if (item->kind == ITEM_TIMED)
		tracks_add(&report->tracks, stage->view, &item->sample);
	if (item->kind == ITEM_END)
		sample_log_end_segment(&report->log, &report->hitches->table);
}

/* Returns the share of it that would fit. */
static double pack(struct report *report, struct json_writer *json, const struct flame_boxes *boxes,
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
	pack_frames(&report->axis, &packed);
	buffer_add(&packed_column(&packed, "tables")->bytes, buffer_text(&report->tables));
	packed_write(&packed, json, "packed");
	return (double)LIMIT_REPORT_BYTES / (double)json->out->size;
}

static bool has_paths(const struct report *report)
{
	return report->axis.series.count && report->log.sliced;
}

/* Merges pieces and folds calls until they fit, and notes how far that went. */
static void write_packed_data(struct report *report, struct json_writer *json)
{
	struct piece_source source = { &report->log, has_paths(report) ? &report->axis : NULL };
	struct flame_budget budget = { LIMIT_FLAME_BOXES, MOST_NAME_BYTES };
	struct flame_boxes boxes = flame_boxes_choose(&report->stacks, budget);
	if (report->log.sliced + report->log.unsliced > LIMIT_REPORT_SAMPLES)
		coarsen_grain(&source);
	size_t start = json->out->size, pieces;
	for (double share; (share = pack(report, json, &boxes, source, &pieces)) < 1;
	     json->out->size = start) {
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
	add_folding_note(&report->notes, &boxes);
	buffer_add_byte(&report->notes, '\n');
	add_grain_note(&report->notes, &source);
	flame_boxes_release(&boxes);
}

static void write_data(struct report *report)
{
	const struct sample_log *log = &report->log;
	struct json_writer json = { &report->data };
	add_report_tables(&report->tables,
			  &(struct report_source){ &report->legend, report->hitches,
						   &report->summary, &report->tracks,
						   report->axis });
	json_open(&json, NULL, '{');
	legend_write(&report->legend, &json);
	json_bool(&json, "isTraced", report->stage.view->totals.is_traced);
	json_bool(&json, "isBlamed", log->is_blamed);
	json_bool(&json, "hasPaths", has_paths(report));
	json_bool(&json, "hasBudget", report->options.budget != 0);
	json_number(&json, "span", log->lacks_times ? 0 : log->span);
	json_number(&json, "laneLimit", report->options.threads);
	write_packed_data(report, &json);
	json_close(&json, '}');
}

static void add_element(struct buffer *out, const char *name, const char *attributes,
			struct text text)
{
	if (!text.size)
		return;
	buffer_printf(out, "<%s%s>", name, attributes);
	escape_xml(out, text);
	buffer_printf(out, "</%s>\n", name);
}

/* Only a '<' can end a script element or open a comment in one, and JSON has it only in strings. */
static void add_data(struct buffer *out, struct text json)
{
	buffer_add(out, TEXT("<script id=\"data\" type=\"application/json\">"));
	for (const char *angle; (angle = memchr(json.at, '<', json.size));) {
		buffer_add(out, text_between(json.at, angle));
		buffer_add(out, TEXT("\\u003c"));
		json = text_between(angle + 1, text_end(json));
	}
	buffer_add(out, json);
	buffer_add(out, TEXT("</script>\n"));
}

/* What makes the page's figures less than they seem. */
static void add_warnings(struct buffer *out, const struct report *report)
{
	const char *problem = hitches_problem(report->hitches);
	struct buffer text = { 0 };
	buffer_add(out, TEXT("<ul id=\"warnings\">"));
	if (problem && (report->hitches->table.rows.count || report->log.sliced)) {
		note("the report names no causes: %s", problem);
		buffer_printf(&text, "No causes are named: %s.", problem);
		add_element(out, "li", "", buffer_text(&text));
	}
	for (size_t i = 0; i < report->summary.missing.count; i++)
		add_element(out, "li", "", report->summary.missing.items[i]);
	double unknown =
		(double)report->legend.weight[STATE_UNKNOWN] / (double)report->legend.total;
	text.size = 0;
	if (unknown >= 0.01 && !(report->hitches->table.has_frames && report->log.is_blamed))
		buffer_printf(
			&text,
			"For %.0f %% of the time, the trace does not say whether a thread ran or "
			"waited. Record sched_switch on all CPUs, with a large enough buffer.",
			100 * unknown);
	add_element(out, "li", "", buffer_text(&text));
	buffer_add(out, TEXT("</ul>\n"));
	buffer_release(&text);
}

static void add_footer(struct buffer *out, const struct report *report)
{
	const struct sample_log *log = &report->log;
	struct buffer text = { 0 };
	buffer_add(&text, TEXT("The page holds "));
	legend_add_summary(&report->legend, &text);
	if (log->segments.count > 1 && !log->lacks_times)
		buffer_printf(&text, " %zu recordings lie end to end.", log->segments.count);
	if (log->is_blamed && !report->options.keeps_all)
		buffer_add(&text,
			   TEXT(" It names another process only where that held this one up."));
	else if (report->stage.view->totals.is_traced)
		buffer_add(&text, TEXT(" It may name any process that was recorded."));
	add_tracks_note(&text, &report->tracks);
	buffer_add(out, TEXT("<footer>"));
	add_element(out, "p", " id=\"totals\" class=\"quiet\"", buffer_text(&text));
	buffer_add(out, TEXT("</footer>\n"));
	buffer_release(&text);
}

static void write_document(const struct report *report, struct output *output)
{
	struct buffer *out = &output->buffer;
	struct text title = report->options.title	? text_of(report->options.title)
			    : report->axis.series.count ? TEXT("Which frames were slow, and why")
							: TEXT("Where the time went");
	buffer_add(out, TEXT("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
			     "<meta name=\"viewport\" content=\"width=device-width\">\n"
			     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
			     "'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"));
	add_element(out, "title", "", title);
	add_style_element(out, EMBEDDED_TEXT(style_sheet));
	buffer_add(out, TEXT("<svg id=\"patterns\" width=\"0\" height=\"0\">"));
	add_fill_patterns(out);
	buffer_add(out, TEXT("</svg>\n<header>\n"));
	add_element(out, "h1", "", title);
	add_warnings(out, report);
	for (struct text rest = buffer_text(&report->notes); rest.size;)
		add_element(out, "p", " class=\"note quiet\"", text_take_until(&rest, '\n'));
	buffer_add(out, TEXT("</header>\n<main id=\"report\">\n"));
	for (size_t i = 0; i < report->summary.processes.count; i++)
		add_element(out, "p", "", report->summary.processes.items[i].headline);
	buffer_add(out,
		   TEXT("<p class=\"quiet\">The rest is drawn by this page's script, in a browser "
			"of 2023 or later.</p></main>\n"));
	add_footer(out, report);
	add_data(out, buffer_text(&report->data));
	output_printf(output, "<script>\n%.*s</script>\n</html>\n",
		      TEXT_ARG(EMBEDDED_TEXT(script)));
}

static void judge_frames(struct report *report)
{
	const struct frame_table *table = &report->hitches->table;
	hitches_finish(report->hitches);
	report->summary = summarize_frames(report->hitches);
	report->axis = (struct axis){ &report->log, table };
	if (!table->is_unsliced && !report->log.lacks_times)
		report->axis = axis_create(&report->log, table);
	if (report->options.budget && !report->axis.series.count)
		fail("--budget is a frame's time, and %s", hitches_problem(report->hitches));
}

static void finish(struct stage *stage)
{
	struct report *report = (struct report *)stage;
	legend_finish(&report->legend);
	sample_log_check_span(&report->log);
	judge_frames(report);
	report->entry_nodes = report->stacks.tree.calls.count;
	report->moved = flame_stacks_finish(&report->stacks);
	if (report->log.is_blamed && !report->options.keeps_all)
		drop_other_processes(&report->tracks, &report->log, &report->hitches->table);
	tracks_thin(&report->tracks, LIMIT_REPORT_MARKERS, LIMIT_MARKER_ROWS);
	write_data(report);
	write_document(report, stage->output);

	buffer_release(&report->tables);
	buffer_release(&report->data);
	buffer_release(&report->notes);
	free(report->moved);
	axis_release(&report->axis);
	frames_summary_release(&report->summary);
	hitches_destroy(report->hitches);
	tracks_release(&report->tracks);
	sample_log_close(&report->log);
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
