/* Turns recordings into a stream. */
#include "input/join/join.h"
#include "input/named_jitdumps.h"
#include "input/sink/report_sample.h"

#define INFO_FORMATS "table|json"
enum info_format { INFO_TABLE, INFO_JSON };

struct decode {
	struct stage stage;
	struct finder_settings finding;
	struct decode_options settings;
	struct join_options joining;
	struct named_jitdumps jitdumps;
	bool report_sample;
	int info_format;
	bool has_info_format;
	struct bundle *bundles; /* by file; zeroed where that is no directory */
	size_t bundle_count;
};

static const struct option_spec options[] = {
	{ 0, "trace", "TRACE", "join the recording with TRACE, a trace of the same run",
	  INTO(struct decode, joining.traces) },
	{ 0, "markers", "TRACE", "put the recording's samples under TRACE's markers",
	  INTO(struct decode, joining.markers) },
	{ 0, "sched", NULL, "use the recording's own scheduler events as its trace",
	  INTO(struct decode, joining.sched) },
	{ 0, "join", NULL, "like --sched if the input has stacks and scheduler events",
	  INTO(struct decode, joining.if_possible) },
	{ 0, "trace-offset", "D", "add D to the times of the traces",
	  INTO(struct decode, joining.offset) },
	{ 0, "kallsyms", "FILE", "name kernel frames from a copy of /proc/kallsyms",
	  INTO(struct decode, finding.kallsyms) },
	{ 0, "proguard-mapping-file", "FILE", "restore Java names that ProGuard or R8 shortened",
	  INTO(struct decode, settings.proguard_mapping) },
	{ 0, "show-art-frames", NULL, "keep the frames of Android's Java interpreter",
	  INTO(struct decode, settings.show_art_frames) },
	{ 0, "show-execution-type", NULL, "mark each frame as native, JIT or interpreted",
	  INTO(struct decode, settings.show_execution_type) },
	{ 0, "report-sample", NULL, "print only what simpleperf report-sample prints",
	  INTO(struct decode, report_sample) },
	{ 0, "info", NULL, "print events, threads, span, losses and files that lack symbols",
	  INTO(struct decode, settings.info) },
	{ 'f', "format", INFO_FORMATS, "the form of --info", INTO(struct decode, info_format),
	  GIVEN(struct decode, has_info_format) },
	{ 0 },
};

/* 0 if one may be live, which needs each sample written at once. */
static uint64_t stored_bytes(struct arguments files)
{
	uint64_t total = 0;
	for (size_t i = 0; i < files.count; i++) {
		uint64_t size;
		if (!input_file_size(files.items[i], &size))
			return 0;
		total += size;
	}
	return total;
}

/* Puts each directory's recording in its place. */
static void open_bundles(struct decode *self, struct arguments files)
{
	self->bundle_count = files.count;
	self->bundles = allocate(files.count, sizeof(*self->bundles));
	for (size_t i = 0; i < files.count; i++) {
		if (!strcmp(files.items[i], "-") ||
		    file_status(files.items[i]).kind != FILE_IS_DIRECTORY)
			continue;
		self->bundles[i] = bundle_read(files.items[i]);
		files.items[i] = self->bundles[i].recording;
		for (size_t j = 0; j < self->bundles[i].symdirs.count; j++)
			ARRAY_PUSH(self->finding.symdirs, self->bundles[i].symdirs.items[j]);
	}
}

static void prepare(struct stage *stage, struct arguments *files)
{
	struct decode *self = (struct decode *)stage;
	struct decode_options *settings = &self->settings;
	if (settings->info && self->report_sample)
		fail("--info and --report-sample each replace the stream; pass only one");
	if (self->has_info_format && !settings->info)
		fail("--format is for --info; the input's format is recognised, and sp-export "
		     "converts a stream");
	if (stage->settings.compact && self->report_sample)
		fail("--report-sample prints simpleperf's text, which is never compact; drop -c");
	*files = operands_or_standard_input(*files);
	named_jitdumps_take(&self->jitdumps, files, stage->settings.allow_truncated);
	settings->jitdumps = &self->jitdumps;
	if (self->report_sample && join_is_wanted(&self->joining))
		fail("--report-sample prints only what simpleperf does; drop it, or drop --trace, "
		     "--markers, --sched and --join");
	if (self->report_sample)
		report_sample_configure(settings, &self->finding);
	join_check_options(&self->joining, *files);
	open_bundles(self, *files);
	stage->writes_report = settings->info;
	stage->stored_bytes = self->report_sample ? 0 : stored_bytes(*files);
	settings->allow_truncated = stage->settings.allow_truncated;
	settings->kallsyms = self->finding.kallsyms;
	settings->finder = finder_create(&self->finding);
}

static void warn_of_idle_options(const struct decode *self, const char *name,
				 const struct format *format)
{
	if (self->finding.symfs.count || self->finding.symdirs.count)
		warning("%s: --symfs and --symdir do nothing for %s, whose frames are already "
			"named; pass them to sp-symbolize",
			name, format->name);
	if (self->settings.kallsyms || self->settings.proguard_mapping)
		warning("%s: --kallsyms and --proguard-mapping-file apply only to a perf.data, not "
			"to %s",
			name, format->name);
}

static void decode(const struct decode *self, const char *path, const struct bundle *bundle,
		   struct sink *sink)
{
	struct input *input = input_open(path);
	input->allow_truncated = self->settings.allow_truncated;
	input->waiter = self->stage.runs_ahead ? NULL : self->stage.output;
	const struct format *format = format_of(input);
	if (format->is_symbolized)
		warn_of_idle_options(self, input->name, format);
	sink_set_input(sink, input->name, format->name);
	struct join_options joining = self->joining;
	joining.bundle = bundle->recording && !self->report_sample ? bundle : NULL;
	if (join_is_wanted(&joining))
		join_recording(input, format, &joining, &self->settings, sink);
	else
		format->read(input, &self->settings, sink);
	input_close(input);
}

static void read_files(struct stage *stage, struct arguments files)
{
	struct decode *self = (struct decode *)stage;
	struct sink_settings settings = {
		.product = self->settings.info	 ? PRODUCT_INFO
			   : self->report_sample ? PRODUCT_REPORT_SAMPLE
						 : PRODUCT_STREAM,
		.info_is_json = self->info_format == INFO_JSON,
		.keeps_encoding = !self->report_sample,
		.allow_truncated = self->settings.allow_truncated,
		.sort_bytes = DEFAULT_SORT_BYTES,
	};
	struct sink *sink = sink_create_for(stage, settings);
	for (size_t i = 0; i < files.count; i++)
		decode(self, files.items[i], &self->bundles[i], sink);
	sink_finish(sink);
	named_jitdumps_finish(&self->jitdumps);
}

static void release(struct stage *stage)
{
	struct decode *self = (struct decode *)stage;
	finder_destroy(self->settings.finder);
	for (size_t i = 0; i < self->bundle_count; i++)
		bundle_release(&self->bundles[i]);
	free(self->bundles);
}

const struct stage_type sp_decode = {
	.command = {
	.name = "sp-decode",
	.task = TASK_READ,
	.operands = "[FILE|DIR]...",
	.summary = "Turn recordings and traces into a stream of samples.",
	.details = "It reads these traces: Perfetto, atrace and ftrace text, systrace HTML and\n"
		   "Chrome JSON. It reads these profiles: the perf.data of simpleperf and Linux\n"
		   "perf, simpleperf's report-sample text and protobuf, perf script text, folded\n"
		   "stacks, pprof and V8's .cpuprofile. It also reads tar and zip archives of\n"
		   "these. DIR is a directory from sp-record.",
	.example = "sp-decode --symdir symbols perf.data | sp-aggregate --by thread,symbol",
	.tables = { { finder_options, offsetof(struct decode, finding) }, { options }, STREAM_IO_OPTIONS, STREAM_ENCODING_OPTIONS },
	},
	.size = sizeof(struct decode),
	.prepare = prepare,
	.read = read_files,
	.release = release,
};
