/* Turns recordings into a stream. */
#include "recording/format.h"
#include "stream/filter.h"

static struct finder_settings finder_settings;
static struct decode_options settings;

static const struct option_spec options[] = {
	FINDER_OPTIONS(finder_settings),
	KALLSYMS_OPTION(finder_settings),
	{ 0, "proguard-mapping-file", "FILE", "restore Java names that ProGuard or R8 shortened",
	  .text = &settings.proguard_mapping },
	{ 0, "show-art-frames", NULL, "keep the frames of Android's Java interpreter",
	  .flag = &settings.show_art_frames },
	{ 0, "show-execution-type", NULL, "mark each frame as native, JIT or interpreted",
	  .flag = &settings.show_execution_type },
	{ 0, "report-sample", NULL, "print only what simpleperf report-sample prints",
	  .flag = &settings.report_sample },
	{ 0, "info", NULL, "print events, threads, span, losses and files that lack symbols",
	  .flag = &settings.info },
	{ 0 },
};

static const struct command command = {
	.name = "sp-decode",
	.operands = "[FILE]...",
	.summary = "Turn recordings into a stream of samples.",
	.details = "It reads the perf.data of simpleperf and Linux perf, simpleperf's\n"
		   "report-sample text and protobuf trace, perf script text and folded stacks.",
	.example = "sp-decode -c --symdir symbols perf.data | sp-aggregate --by thread,symbol",
	.tables = { options, stream_io_options, stream_encoding_options },
};

/* Large enough to repay a second thread, and none live, which needs each sample written at once. */
static bool are_large_files(struct arguments files)
{
	enum { LARGE = 4 << 20 };
	uint64_t total = 0;
	for (size_t i = 0; i < files.count; i++) {
		uint64_t size;
		if (!input_file_size(files.items[i], &size))
			return false;
		total += size;
	}
	return total >= LARGE;
}

static struct sink_settings chosen_sink_settings(struct arguments files)
{
	if (settings.info && settings.report_sample)
		fail("--info and --report-sample each replace the stream; pass only one");
	if (stream_settings.compact && settings.report_sample)
		fail("--report-sample prints simpleperf's text, which is never compact; drop -c");
	return (struct sink_settings){
		.product = settings.info	    ? PRODUCT_INFO
			   : settings.report_sample ? PRODUCT_REPORT_SAMPLE
						    : PRODUCT_STREAM,
		.encoding = chosen_encoding(ENCODING_TEXT),
		.keeps_encoding = !stream_settings.compact && !stream_settings.text &&
				  !settings.report_sample,
		.allow_truncated = stream_settings.allow_truncated,
		.may_write_behind = are_large_files(files),
		.sort_bytes = DEFAULT_SORT_BYTES,
	};
}

static void warn_of_idle_options(const char *name, const struct format *format)
{
	if (finder_settings.symfs.count || finder_settings.symdirs.count)
		warning("%s: --symfs and --symdir do nothing for %s, whose frames are already "
			"named; pass them to sp-symbolize",
			name, format->name);
	if (settings.kallsyms || settings.proguard_mapping)
		warning("%s: --kallsyms and --proguard-mapping-file apply only to a perf.data, not "
			"to %s",
			name, format->name);
}

static void decode(const char *path, struct output *waiter, struct sink *sink)
{
	struct input *input = input_open(path);
	input->allow_truncated = settings.allow_truncated;
	input->waiter = waiter;
	const struct format *format = format_of(input);
	if (format->is_symbolized)
		warn_of_idle_options(input->name, format);
	sink_set_input(sink, input->name, format->name);
	format->read(input, &settings, sink);
	input_close(input);
}

int main(int argc, char **argv)
{
	struct arguments files = operands_or_standard_input(options_parse(&command, argc, argv));
	struct sink_settings sink_settings = chosen_sink_settings(files);
	settings.allow_truncated = stream_settings.allow_truncated;
	settings.kallsyms = finder_settings.kallsyms;
	finder_settings.like_simpleperf = settings.report_sample;
	settings.finder = finder_create(&finder_settings);
	struct output *output = output_open(stream_settings.output);
	struct sink *sink = sink_create(output, sink_settings);

	for (size_t i = 0; i < files.count; i++)
		decode(files.items[i], sink_settings.may_write_behind ? NULL : output, sink);

	sink_finish(sink);
	output_close(output);
	finder_destroy(settings.finder);
	finder_settings_release(&finder_settings);
	return EXIT_SUCCESS;
}
