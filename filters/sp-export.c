/* sp-export: hands a stream over to other tools. */
#include "report/export/export.h"

enum { FORMAT_FOLDED, FORMAT_PPROF, FORMAT_TRACE, FORMAT_JSONL };
enum { WEIGHT_EVENT, WEIGHT_SAMPLES };

static struct {
	int format, weight;
	bool has_format, has_weight;
	const char *roots;
} settings;

static const struct option_spec options[] = {
	{ 0, "format", "folded|pprof|trace|jsonl", "what to write", .choice = &settings.format,
	  .given = &settings.has_format },
	{ 0, "root", "KEY,...", "folded: start stacks with these sample fields or labels, or none",
	  .text = &settings.roots },
	{ 0, "weight", "event|samples", "folded: end lines in the event's weight, or in a count",
	  .choice = &settings.weight, .given = &settings.has_weight },
	{ 0 },
};

static const struct command command = {
	.name = "sp-export",
	.operands = "--format FORMAT [FILE]...",
	.summary = "Write a stream in the format of another tool.",
	.details = "folded is for FlameGraph and speedscope, pprof for pprof, trace (Chrome trace "
		   "JSON)\n"
		   "for Perfetto, and jsonl (JSON Lines) for jq and DuckDB.",
	.example = "sp-decode -c perf.data | sp-export --format pprof -o profile.pb.gz",
	.tables = { options, stream_io_options },
};

int main(int argc, char **argv)
{
	struct arguments files = options_parse(&command, argc, argv);
	if (!settings.has_format)
		fail("choose a format: --format folded, pprof, trace or jsonl");
	if (settings.format != FORMAT_FOLDED && (settings.roots || settings.has_weight))
		fail("--root and --weight are for --format folded; the other formats carry every "
		     "label and both weights");

	struct filter *filter = filter_open_report(files);
	if (settings.format == FORMAT_FOLDED)
		export_folded(filter, (struct folded_options){ settings.roots,
							       settings.weight == WEIGHT_SAMPLES });
	else if (settings.format == FORMAT_PPROF)
		export_pprof(filter);
	else if (settings.format == FORMAT_TRACE)
		export_trace(filter);
	else
		export_jsonl(filter);
	filter_close(filter);
	return 0;
}
