/* sp-plot: draws a stream as one self-contained SVG picture or HTML page. */
#include "output/web/report.h"

enum { KIND_FLAME, KIND_TIMELINE, KIND_REPORT };
enum { DEFAULT_THREADS = 12 };

struct plot {
	struct stage stage;
	struct plot_options options;
	bool has_threads, has_budget;
	const char *kind, *suffix;
};

static const struct option_spec options[] = {
	{ 'b', "by", "KEY", "colour by this label or field (default: the first label, or file)",
	  INTO(struct plot, options.by) },
	{ 0, "title", "TEXT", "the heading", INTO(struct plot, options.title) },
	{ 0, "threads", "N", "give the N busiest threads a lane each (default 12)",
	  INTO(struct plot, options.threads), GIVEN(struct plot, has_threads) },
	{ 0, "budget", "DURATION", "the time that a frame may take (default: as in sp-hitches)",
	  DURATION_INTO(struct plot, options.budget), GIVEN(struct plot, has_budget) },
	{ 0, "base", "FILE", "flame: colour each box by its change from this stream",
	  INTO(struct plot, options.base) },
	{ 0, "keep-all", NULL, "report: after sp-blame, keep other processes' markers and counters",
	  INTO(struct plot, options.keeps_all) },
	{ 0 },
};

static void check_base(const struct plot *self, int kind, struct arguments files)
{
	if (kind != KIND_FLAME)
		fail("--base is for a flame graph");
	if (self->options.by)
		fail("--by and --base both give the colours; choose one");
	bool reads_standard_input = self->stage.is_first && !files.count;
	for (size_t i = 0; i < files.count; i++)
		reads_standard_input |= !strcmp(files.items[i], "-");
	if (reads_standard_input && !strcmp(self->options.base, "-"))
		fail("the base and the input cannot both be standard input");
}

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct plot *self = (struct plot *)stage;
	self->kind = operands_take(operands, "the kind of picture: flame, timeline or report");
	int kind = options_choose("the kind of picture", "flame|timeline|report", self->kind);
	self->suffix = kind == KIND_REPORT ? "html" : "svg";
	if (kind == KIND_FLAME && self->has_threads)
		fail("--threads is for a timeline or a report; a flame graph shows every thread");
	if (kind == KIND_FLAME && self->has_budget)
		fail("--budget is for a timeline or a report; a flame graph has no slices");
	if (kind != KIND_REPORT && self->options.keeps_all)
		fail("--keep-all is for a report; the other pictures keep all of their input");
	if (self->has_budget && !self->options.budget)
		fail("--budget must be more than 0");
	if (self->options.base)
		check_base(self, kind, *operands);
	self->options.allow_truncated = stage->settings.allow_truncated;
	if (!self->has_threads)
		self->options.threads = DEFAULT_THREADS;
	stage->delegate = kind == KIND_FLAME	  ? flame_plot_create(self->options)
			  : kind == KIND_TIMELINE ? timeline_plot_create(self->options)
						  : report_plot_create(self->options);
}

static void start(struct stage *stage)
{
	const struct plot *self = (struct plot *)stage;
	if (output_is_terminal(stage->output))
		fail("a picture needs a file, as in -o %s.%s", self->kind, self->suffix);
}

const struct stage_type sp_plot = {
	.command = {
	.name = "sp-plot",
	.task = TASK_SHOW,
	.operands = "flame|timeline|report [FILE]...",
	.summary = "Draw a flame graph or a timeline as SVG, or a linked report as HTML.",
	.details = "The report shows the slow frames and their causes after sp-frames and sp-blame,\n"
		   "or when sp-window has cut the input into frames.",
	.example = "sp-decode perf.data | sp-classify layers.rules | sp-plot flame -o flame.svg",
	.tables = { { options }, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct plot),
	.writes_report = true,
	.prepare = prepare,
	.start = start,
};
