#include "input/gpu/live.h"

#include "input/gpu/umr_runner.h"
#include "input/gpu/umr_text.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/progress.h"
#include "os/signals.h"

enum {
	MAX_EMPTY_SNAPSHOTS = 50, /* in a row */
	MAX_FAILURES = 3,	  /* in a row */
	RING_LISTINGS = 3,	  /* tried after the last new shader */
};

struct wave_sampler {
	const struct live_request *request;
	struct capture *capture;
	struct umr_runner umr;
	uint64_t caught;
	unsigned empty, failures, listings_left;
	struct buffer error; /* why it cannot go on */
};

static void read_run(struct wave_sampler *sampler, struct child *run, uint64_t time)
{
	struct input *input = child_output(run, "umr's output");
	umr_text_read(sampler->capture, input, (struct umr_text_options){ time, true });
	input_close(input);
	child_release(run);
}

static bool some_stage_is_unstated(const struct capture *capture, size_t first)
{
	for (size_t i = first; i < capture->waves.count; i++)
		if (shader_of(capture, &capture->waves.items[i])->stage == STAGE_UNKNOWN)
			return true;
	return false;
}

/* Only the ring states a shader's stage. Listing it doubles the cost of a snapshot. */
static void ask_for_stages(struct wave_sampler *sampler, size_t first)
{
	struct capture *capture = sampler->capture;
	if (!sampler->listings_left || !some_stage_is_unstated(capture, first))
		return;
	sampler->listings_left--;
	struct child run;
	if (!umr_list_ring(&sampler->umr, &run))
		return;
	size_t waves = capture->waves.count;
	read_run(sampler, &run, NO_TIME);
	capture->waves.count = waves; /* only snapshots count */
	capture_attribute(capture, first);
}

static void read_snapshot(struct wave_sampler *sampler, struct child *run, uint64_t time)
{
	struct capture *capture = sampler->capture;
	size_t first = capture->waves.count, known_shaders = capture->code.shaders.count;
	read_run(sampler, run, time);
	capture_attribute(capture, first);
	if (capture->code.shaders.count > known_shaders)
		sampler->listings_left = RING_LISTINGS;
	ask_for_stages(sampler, first);

	bool caught = false;
	for (size_t i = first; i < capture->waves.count; i++)
		caught |= wave_is_in(capture, &capture->waves.items[i], sampler->request->stage);
	sampler->caught += caught;
	sampler->empty = caught ? 0 : sampler->empty + 1;
	sampler->failures = 0;
}

static void note_failure(struct wave_sampler *sampler, enum umr_outcome outcome)
{
	const char *program = sampler->umr.program;
	const char *problem = buffer_string(&sampler->umr.problem);
	if (outcome == UMR_UNUSABLE)
		buffer_printf(
			&sampler->error,
			"%s %s; --sample needs AMD's umr, on PATH or named by --umr, and root",
			program, problem);
	else if (outcome == UMR_LEFT_HALTED)
		buffer_printf(&sampler->error,
			      "%s %s, and failed again when asked to resume; the GPU may be halted "
			      "until this succeeds: %s -O halt_waves -wa none, or with a umr from "
			      "before 2025, %s -O halt_waves -wa %s",
			      program, problem, program, program, sampler->umr.ring);
	else if (++sampler->failures == MAX_FAILURES)
		buffer_printf(&sampler->error,
			      "%s failed %d times in a row, and the waves were resumed; it %s",
			      program, MAX_FAILURES, problem);
	else
		warning("%s %s; the waves were resumed, and that snapshot is left out", program,
			problem);
}

static void take_snapshot(struct wave_sampler *sampler)
{
	/* Stopped by Ctrl-Z, we could not resume after a crash. */
	suspension_put_off();
	struct child run;
	enum umr_outcome outcome = umr_take_snapshot(&sampler->umr, &run);
	uint64_t time = clock_now(); /* umr spends most of a run loading, before it halts */
	suspension_allow();
	if (outcome == UMR_TAKEN)
		read_snapshot(sampler, &run, time);
	else
		note_failure(sampler, outcome);
}

static void report_idleness(struct wave_sampler *sampler)
{
	struct buffer *message = &sampler->error;
	if (sampler->request->stage == STAGE_COUNT)
		buffer_printf(message, "the GPU is idle: no wave");
	else
		buffer_printf(message, "no %.*s wave",
			      TEXT_ARG(stage_name(sampler->request->stage)));
	buffer_printf(message, " in %d snapshots in a row", MAX_EMPTY_SNAPSHOTS);
	if (!sampler->caught) {
		buffer_printf(message, "; start the workload first");
		return;
	}
	warning("%s; stopped after %" PRIu64 " of %" PRIu64, buffer_string(message),
		sampler->caught, sampler->request->snapshots);
	message->size = 0;
}

static void sample_until_done(struct wave_sampler *sampler)
{
	const struct live_request *request = sampler->request;
	while (sampler->caught < request->snapshots && !sampler->error.size &&
	       !file_reader_has_gone(request->output->fd)) {
		if (stop_was_requested()) {
			note("stopped after %" PRIu64 " of %" PRIu64 " snapshots", sampler->caught,
			     request->snapshots);
			return;
		}
		if (sampler->empty == MAX_EMPTY_SNAPSHOTS) {
			report_idleness(sampler);
			return;
		}
		progress("%" PRIu64 " of %" PRIu64 " snapshots, %zu waves (Ctrl-C keeps them)",
			 sampler->caught, request->snapshots, sampler->capture->waves.count);
		take_snapshot(sampler);
	}
}

bool live_sample(struct capture *capture, const struct live_request *request)
{
	struct wave_sampler sampler = {
		.request = request,
		.capture = capture,
		.umr = { .program = request->program, .ring = request->ring },
	};
	capture_start_source(capture, "umr");

	stop_requests_collect();
	sample_until_done(&sampler);
	progress_end();
	stop_requests_obey();

	bool succeeded = !sampler.error.size;
	if (!succeeded && !sampler.caught)
		fail("%s", buffer_string(&sampler.error));
	if (!succeeded)
		note("%s", buffer_string(&sampler.error));
	umr_runner_release(&sampler.umr);
	buffer_release(&sampler.error);
	return succeeded;
}
