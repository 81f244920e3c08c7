/* sp-export: hands a stream over to other tools. */
#include "output/export/export.h"

enum { FORMAT_FOLDED, FORMAT_PPROF, FORMAT_TRACE, FORMAT_JSONL };
enum { WEIGHT_EVENT, WEIGHT_SAMPLES };

struct export
{
	struct stage stage;
	int format, weight;
	bool has_format, has_weight;
	const char *roots;
};

static const struct option_spec options[] = {
	{ 'f', "format", "folded|pprof|trace|jsonl", "what to write", INTO(struct export, format),
	  GIVEN(struct export, has_format) },
	{ 0, "root", "KEY,...", "folded: start stacks with these sample fields or labels, or none",
	  INTO(struct export, roots) },
	{ 0, "weight", "event|samples", "folded: end lines in the event's weight, or in a count",
	  INTO(struct export, weight), GIVEN(struct export, has_weight) },
	{ 0 },
};

static void prepare(struct stage *stage, struct arguments *operands)
{
	static const struct stage_type *const types[] = { [FORMAT_PPROF] = &pprof_export,
							  [FORMAT_TRACE] = &trace_export,
							  [FORMAT_JSONL] = &jsonl_export };
	const struct export *self = (struct export *)stage;
	(void)operands;
	if (!self->has_format)
		fail("choose a format: --format folded, pprof, trace or jsonl");
	if (self->format != FORMAT_FOLDED && (self->roots || self->has_weight))
		fail("--root and --weight are for --format folded; the other formats carry every "
		     "label and both weights");
	struct folded_options folded = { self->roots, self->weight == WEIGHT_SAMPLES };
	stage->delegate = self->format == FORMAT_FOLDED ? folded_export_create(folded)
							: stage_create(types[self->format]);
}

const struct stage_type sp_export = {
	.command = {
	.name = "sp-export",
	.task = TASK_SHOW,
	.operands = "--format FORMAT [FILE]...",
	.summary = "Write a stream in the format of another tool.",
	.details = "folded is for FlameGraph and speedscope, pprof for pprof, trace (Chrome trace "
		   "JSON)\n"
		   "for Perfetto, and jsonl (JSON Lines) for jq and DuckDB.",
	.example = "sp-decode perf.data | sp-export --format pprof -o profile.pb.gz",
	.tables = { { options }, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct export),
	.writes_report = true,
	.prepare = prepare,
};
