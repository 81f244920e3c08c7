#include "input/gpu/live.h"
#include "input/gpu/pc_stream.h"
#include "input/gpu/umr_text.h"
#include "input/gpu/wave_stream.h"
#include "os/host.h"

#define DEFAULT_RING "gfx_0.0.0"

struct waves {
	struct stage stage;
	uint64_t snapshots;
	const char *ring, *umr;
	int shader_stage;
	bool has_shader_stage;
};

static const struct option_spec options[] = {
	{ 0, "sample", "N", "run umr until N snapshots have caught a wave",
	  INTO(struct waves, snapshots) },
	{ 0, "ring", "RING", "the ring to sample: " DEFAULT_RING " (default), or gfx up to gfx9",
	  INTO(struct waves, ring) },
	{ 0, "umr", "PROGRAM", "the umr to run", INTO(struct waves, umr) },
	{ 0, "stage", STAGE_CHOICES, "keep only the waves of this stage",
	  INTO(struct waves, shader_stage), GIVEN(struct waves, has_shader_stage) },
	{ 0 },
};

static void prepare(struct stage *stage, struct arguments *files)
{
	struct waves *self = (struct waves *)stage;
	if (self->snapshots && files->count)
		fail("--sample reads the GPU, so it takes no file; leave out %s", files->items[0]);
	if (!self->snapshots && (self->ring || self->umr))
		fail("--ring and --umr need --sample N");
	if (self->ring && (!*self->ring || *self->ring == '-'))
		fail("--ring: \"%s\" is not a ring; try gfx or " DEFAULT_RING, self->ring);
	if (!self->has_shader_stage)
		self->shader_stage = STAGE_COUNT;
}

static bool sample(const struct waves *self, struct capture *capture)
{
	host_require_linux("--sample");
	struct live_request request = {
		.program = self->umr ? self->umr : "umr",
		.ring = self->ring ? self->ring : DEFAULT_RING,
		.snapshots = self->snapshots,
		.stage = (enum shader_stage)self->shader_stage,
		.output = self->stage.output,
	};
	return live_sample(capture, &request);
}

static void read_waves(struct stage *stage, struct arguments files)
{
	const struct waves *self = (struct waves *)stage;
	struct capture capture = { 0 };
	struct pc_samples pc_samples = { 0 };
	if (!self->snapshots)
		files = operands_or_standard_input(files);
	else if (!sample(self, &capture))
		stage->status = EXIT_ERROR;
	for (size_t i = 0; i < files.count; i++) {
		struct input *input = input_open(files.items[i]);
		input->allow_truncated = stage->settings.allow_truncated;
		if (!rocprof_json_read(&pc_samples, input) && !rocprof_csv_read(&pc_samples, input))
			umr_file_read(&capture, input);
		input_close(input);
	}
	if (pc_samples.sources.count)
		pc_stream_write(&pc_samples, (enum shader_stage)self->shader_stage, stage);
	if (capture.sources.count)
		wave_stream_write(&capture, (enum shader_stage)self->shader_stage, stage);
	pc_samples_release(&pc_samples);
	capture_release(&capture);
}

const struct stage_type sp_waves = {
	.command = {
	.name = "sp-waves",
	.task = TASK_READ,
	.operands = "[FILE]...",
	.summary = "Turn AMD GPU wave samples into a stream.",
	.details = "Each FILE is saved output of umr -wa, umr -RS or umr --profiler,\n"
		   "or rocprofv3's PC samples as JSON, or as CSV with their kernel trace.",
	.example = "sp-waves waves.txt ring.txt | sp-annotate",
	.tables = { { options }, STREAM_IO_OPTIONS, STREAM_ENCODING_OPTIONS },
	},
	.size = sizeof(struct waves),
	.prepare = prepare,
	.read = read_waves,
};
