/* sp-plot: draws a stream as one self-contained SVG picture. */
#include "report/plot/plot.h"

enum { KIND_FLAME, KIND_TIMELINE };
enum { DEFAULT_THREADS = 12 };

static struct plot_options settings = { .threads = DEFAULT_THREADS };
static bool has_threads;

static const struct option_spec options[] = {
	{ 0, "by", "KEY", "colour by this label or field (default: the first label, or file)",
	  .text = &settings.by },
	{ 0, "title", "TEXT", "the heading", .text = &settings.title },
	{ 0, "threads", "N", "timeline: give the N busiest threads a lane each (default 12)",
	  .count = &settings.threads, .given = &has_threads },
	{ 0 },
};

static const struct command command = {
	.name = "sp-plot",
	.operands = "flame|timeline [FILE]...",
	.summary = "Draw a flame graph, or each thread's stacked bars over time or slices, as SVG.",
	.example = "sp-decode -c perf.data | sp-classify layers.rules | sp-plot flame -o flame.svg",
	.tables = { options, stream_io_options },
};

int main(int argc, char **argv)
{
	struct arguments files = options_parse(&command, argc, argv);
	const char *word = operands_take(&files, "the kind of picture, flame or timeline");
	int kind = options_choose("the kind of picture", "flame|timeline", word);
	if (kind == KIND_FLAME && has_threads)
		fail("--threads is for a timeline; a flame graph shows every thread");

	struct filter *filter = filter_open_report(files);
	if (output_is_terminal(filter->output))
		fail("a picture needs a file, as in -o %s.svg", word);
	(kind == KIND_FLAME ? plot_flame : plot_timeline)(filter, settings);
	filter_close(filter);
	return 0;
}
