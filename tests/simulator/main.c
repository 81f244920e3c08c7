#include "cli/options.h"
#include "simulator.h"

struct request {
	struct sim_settings settings;
	int format;
	bool is_android;
	const char *truth;
};

#define FORMATS "ftrace|trace-cmd|perfetto|perfetto-full"
static const struct sim_writer *const writers[] = { &ftrace_writer, &trace_cmd_writer,
						    &perfetto_writer, &perfetto_full_writer };

static const struct option_spec options[] = {
	{ 0, "seed", "N", "by default 1", INTO(struct request, settings.seed) },
	{ 0, "threads", "N", "by default 8", INTO(struct request, settings.threads) },
	{ 0, "cpus", "N", "by default 2", INTO(struct request, settings.cpus) },
	{ 0, "events", "N", "by default 5000; as text each takes about 115 bytes",
	  INTO(struct request, settings.events) },
	{ 0, "exits", NULL, "let threads end, and use their tids again",
	  INTO(struct request, settings.has_exits) },
	{ 0, "android", NULL, "simulate a phone that draws frames instead; see android.h",
	  INTO(struct request, is_android) },
	{ 0, "apps", "N", "of the phone; by default 1", INTO(struct request, settings.apps) },
	{ 0, "rounds", "N", "of the phone; by default 1, which takes 2.4 s",
	  INTO(struct request, settings.rounds) },
	{ 0, "format", FORMATS, "the form of the trace", INTO(struct request, format) },
	{ 0, "truth", "FILE", "write what happened there; see simulator.h",
	  INTO(struct request, truth) },
	{ 0 },
};

static const struct command command = {
	.name = "simulate-trace",
	.operands = "",
	.summary = "Write the trace of a random scheduler, or of a phone.",
	.example = "simulate-trace --seed 7 --truth truth.tsv | sp-decode",
	.tables = { { options } },
};

int main(int argc, char **argv)
{
	struct request request = {
		{ .seed = 1, .threads = 8, .cpus = 2, .events = 5000, .apps = 1, .rounds = 1 }
	};
	struct arguments operands = options_parse(&command, &request, argc, argv);
	if (operands.count)
		fail("it takes only options");
	struct output *trace = output_open(NULL);
	struct output *truth = request.truth ? output_open(request.truth) : NULL;
	(request.is_android ? simulate_android : simulate)(&request.settings,
							   writers[request.format], trace, truth);
	if (truth)
		output_close(truth);
	output_close(trace);
	return 0;
}
