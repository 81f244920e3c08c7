#include "input/gpu/umr_runner.h"

#include "os/lines.h"

enum { MAX_MESSAGES = 5 };

static struct child run_waves(const struct umr_runner *umr, const char *options, const char *ring)
{
	const char *argv[] = { umr->program, "-O", options, "-wa", ring, NULL };
	return child_run_shielded(argv);
}

/* -go turns off power gating for the run; a gated GPU reads as idle. */
static struct child run_waves_fully(const struct umr_runner *umr)
{
	const char *argv[] = {
		umr->program, "-O",  "halt_waves,skip_gprs,full_shader",
		"-go",	      "0",   "-wa",
		umr->ring,    "-go", "1",
		NULL,
	};
	return child_run_shielded(argv);
}

static bool succeeds(struct child run)
{
	bool succeeded = child_succeeded(&run);
	child_release(&run);
	return succeeded;
}

/*
 * Parsing a changing ring is what crashes umr. An older one skips that under no_disasm, and one of
 * 2025 only for the ring "none".
 */
static bool resume(const struct umr_runner *umr)
{
	return succeeds(run_waves(umr, "halt_waves", umr->ring)) ||
	       succeeds(run_waves(umr, "halt_waves,no_disasm", umr->ring)) ||
	       succeeds(run_waves(umr, "halt_waves", "none")) ||
	       succeeds(run_waves(umr, "halt_waves", umr->ring));
}

static void allow_power_gating(const struct umr_runner *umr)
{
	const char *argv[] = { umr->program, "-go", "1", NULL };
	succeeds(child_run_shielded(argv));
}

/* Keeps the reason, and releases the run. */
static void note_failure(struct umr_runner *umr, struct child *run)
{
	umr->problem.size = 0;
	child_describe(run, &umr->problem);
	child_release(run);
}

/* Each distinct message once: they tell of a wrong ring name, or of memory it could not read. */
static void pass_on_messages(struct umr_runner *umr, const struct child *run)
{
	struct input *errors = child_errors(run, umr->program);
	for (struct text line;
	     umr->messages.strings.count < MAX_MESSAGES && input_read_line(errors, &line);) {
		size_t known = umr->messages.strings.count;
		if (line.size && string_table_intern(&umr->messages, line) == known)
			warning("%s says: %.*s", umr->program, TEXT_ARG(line));
	}
	input_close(errors);
}

static bool may_be_refusal(const struct umr_runner *umr, const struct child *run)
{
	return !umr->has_run && !child_succeeded(run) && !child_was_killed(run);
}

/* Prints nothing while the waves may be halted: a write could block, or raise SIGPIPE. */
enum umr_outcome umr_take_snapshot(struct umr_runner *umr, struct child *run)
{
	*run = umr->is_old ? run_waves(umr, "halt_waves", umr->ring) : run_waves_fully(umr);
	if (!umr->is_old && may_be_refusal(umr, run)) {
		child_release(run);
		umr->is_old = true;
		*run = run_waves(umr, "halt_waves", umr->ring);
	}
	if (child_succeeded(run)) {
		umr->has_run = true;
		pass_on_messages(umr, run);
		return UMR_TAKEN;
	}
	bool refused = may_be_refusal(umr, run);
	note_failure(umr, run);
	if (!resume(umr))
		return refused ? UMR_UNUSABLE : UMR_LEFT_HALTED;
	if (!umr->is_old)
		allow_power_gating(umr);
	return UMR_FAILED;
}

bool umr_list_ring(struct umr_runner *umr, struct child *run)
{
	struct buffer range = { 0 };
	buffer_printf(&range, "%s[.]", umr->ring);
	const char *argv[] = { umr->program, "-RS", buffer_string(&range), NULL };
	*run = child_run_shielded(argv);
	buffer_release(&range);
	if (child_succeeded(run))
		return true;
	note_failure(umr, run);
	return false;
}

void umr_runner_release(struct umr_runner *umr)
{
	buffer_release(&umr->problem);
	string_table_release(&umr->messages);
}
