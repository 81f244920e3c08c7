/* Records a command or a process with Linux perf. */
#include <inttypes.h>

#include "os/clock.h"
#include "os/host.h"
#include "os/path.h"
#include "os/signals.h"
#include "record/session.h"
#include "record/tracefs.h"

#define PARANOID "kernel.perf_event_paranoid"

/* Each level has all that those before it have, and needs more permission. */
enum level {
	LEVEL_USER,	   /* user stacks and switch records */
	LEVEL_KERNEL,	   /* kernel frames, and a stack at each switch-out */
	LEVEL_TRACEPOINTS, /* the states of waits, and who ended them */
};

struct perf_run {
	struct session *session;
	struct tracefs tracefs;
	enum level level;
};

static struct command_line perf_command(const struct perf_run *run, const char *path)
{
	const struct record_request *request = run->session->request;
	struct command_line command = { 0 };
	command_add_words(&command, "perf record -e");
	/* -F would thin out the switches too. */
	command_add(&command, "cpu-clock/freq=%" PRIu64 "/%s", request->frequency,
		    run->level == LEVEL_USER ? "u" : "");
	/* Without the k, perf would fall back to user space, where no switch happens. */
	if (run->level == LEVEL_KERNEL)
		command_add_words(&command, "-e context-switches/period=1/k");
	if (run->level == LEVEL_TRACEPOINTS)
		command_add_words(&command,
				  "-e sched:sched_switch -e sched:sched_waking/call-graph=no/");
	command_add_words(&command, request->unwinding == UNWIND_BY_DWARF
					    ? "--call-graph dwarf,16384"
					    : "--call-graph fp");
	command_add_words(&command, "--switch-events --sample-cpu --buildid-all --no-bpf-event");
	if (run->tracefs.clock_id) {
		command_add(&command, "-k");
		command_add(&command, "%s", run->tracefs.clock_id);
	}
	if (request->pid) {
		command_add(&command, "-p");
		command_add(&command, "%" PRIu64, request->pid);
	}
	command_add(&command, "-o");
	command_add(&command, "%s", path);
	return command;
}

/* Tries the level on `true`, so that the user's command runs only once. */
static bool probe(const struct perf_run *run, struct buffer *errors)
{
	char *path = session_path(run->session, "probe.data");
	struct command_line command = perf_command(run, path);
	command_add_words(&command, "--no-buildid --no-buildid-cache -- true");
	struct child perf = child_run(command_argv(&command));
	file_remove(path);
	if (perf.start_error)
		fail("cannot run perf: %s; install it (linux-perf on Debian, linux-tools-generic "
		     "on Ubuntu, perf elsewhere) and put it on PATH",
		     strerror(perf.start_error));
	bool works = child_succeeded(&perf);
	errors->size = 0;
	add_child_errors(errors, &perf);
	child_release(&perf);
	command_release(&command);
	free(path);
	return works;
}

static bool is_about_permission(struct text errors)
{
	return text_find(errors, "perf_event_paranoid") || text_find(errors, "ermission") ||
	       text_find(errors, "not permitted");
}

/* perf puts "Error:" on a line of its own. */
static struct text first_reason(struct text errors)
{
	while (errors.size) {
		struct text line = text_trim(text_take_until(&errors, '\n'));
		if (line.size && !text_is(line, "Error:"))
			return line;
	}
	return TEXT("it gave no reason");
}

static void explain_refusal(const struct perf_run *run, struct text errors)
{
	static const struct {
		const char *loss;
		int paranoia;
	} levels[] = {
		[LEVEL_USER] = { "nothing can be recorded", 2 },
		[LEVEL_KERNEL] = { "kernel frames and the stacks of waits are left out", 1 },
		[LEVEL_TRACEPOINTS] = { "wakers are left out", -1 },
	};
	struct buffer message = { 0 };
	if (is_about_permission(errors))
		buffer_printf(&message,
			      "perf lacks a permission, so %s; run as root, or have root run "
			      "`sysctl " PARANOID "=%d`",
			      levels[run->level].loss, levels[run->level].paranoia);
	else
		buffer_printf(&message,
			      "perf failed, so %s: %.*s; --dry-run shows its command, which "
			      "needs perf 5.1",
			      levels[run->level].loss, TEXT_ARG(first_reason(errors)));
	if (run->level != LEVEL_USER)
		warning("%s", buffer_string(&message));
	else if (run->session->request->pid && is_about_permission(errors))
		fail("%s; only root can record another user's process", buffer_string(&message));
	else
		fail("%s", buffer_string(&message));
	buffer_release(&message);
}

/* Only a recording that can be made at all is worth a warning about what it will lack. */
static void settle_level(struct perf_run *run)
{
	struct buffer errors[LEVEL_TRACEPOINTS + 1] = { 0 };
	enum level best = run->level;
	for (; !probe(run, &errors[run->level]); run->level--)
		if (run->level == LEVEL_USER)
			explain_refusal(run, buffer_text(&errors[LEVEL_USER]));
	for (struct perf_run refused = *run; refused.level++ < best;)
		explain_refusal(&refused, buffer_text(&errors[refused.level]));
	for (size_t i = 0; i < COUNT_OF(errors); i++)
		buffer_release(&errors[i]);
}

/* perf fills in the size of the data last. */
static bool is_finished(const char *path)
{
	enum { DATA_SIZE_OFFSET = 48 };
	uint64_t size = 0;
	int fd = file_open_regular(path);
	if (fd < 0)
		return false;
	bool has_size = file_read_at(fd, &size, sizeof(size), DATA_SIZE_OFFSET) == sizeof(size);
	file_close(fd);
	return has_size && size;
}

/* Returns whether perf was told to stop. The duration counts from when it starts to write. */
static bool attend(struct perf_run *run, struct child *perf, const char *path)
{
	enum { POLL_NS = 4000000 };
	uint64_t duration = run->session->request->duration, began = 0;
	unsigned requests = 0;
	bool was_stopped = false;
	while (!child_has_ended(perf)) {
		tracefs_copy(&run->tracefs);
		if (!began && file_status(path).size)
			began = clock_now();
		bool is_requested = stop_was_requested();
		requests += is_requested;
		bool is_due = duration && began && clock_now() - began >= duration;
		if (is_requested && requests > 2)
			child_kill(perf);
		else if (is_requested || (is_due && !was_stopped))
			child_interrupt(perf);
		was_stopped |= is_requested || is_due;
		clock_sleep(POLL_NS);
	}
	return was_stopped || stop_was_requested();
}

static void judge(struct session *session, const struct child *perf, bool was_stopped,
		  const char *path)
{
	struct buffer ending = { 0 };
	child_describe(perf, &ending);
	if (!is_finished(path)) {
		bool has_data = file_status(path).size;
		if (!has_data)
			file_remove(path);
		fail("perf %s, and did not finish the recording%s%s", buffer_string(&ending),
		     has_data ? "; sp-decode --allow-truncated may read part of " : "",
		     has_data ? path : "");
	}
	if (!was_stopped && !child_succeeded(perf)) {
		warning("%s %s; the recording is kept",
			session->request->command.count ? "the command, or perf," : "perf",
			buffer_string(&ending));
		session->status = EXIT_ERROR;
	}
	buffer_release(&ending);
}

static void run_perf(struct perf_run *run, struct command_line *command, const char *path)
{
	struct session *session = run->session;
	char *markers = session_path(session, MARKERS_FILE);
	stop_requests_collect();
	tracefs_start(&run->tracefs, markers);
	if (session->request->pid && !session->request->duration)
		note("recording until Ctrl-C, or until the process ends");
	struct child perf = child_start_attached(command_argv(command));
	bool was_stopped = attend(run, &perf, path);
	if (tracefs_stop(&run->tracefs))
		session->bundle.markers = text_copy(TEXT(MARKERS_FILE));
	else
		file_remove(markers);
	judge(session, &perf, was_stopped, path);
	stop_requests_obey();
	session->bundle.recording = text_copy(TEXT(RECORDING_FILE));
	session->bundle.sched = true;
	child_release(&perf);
	free(markers);
}

static void show_markers(const struct perf_run *run)
{
	char *pipe = tracefs_pipe_path(&run->tracefs);
	char *markers = session_path(run->session, MARKERS_FILE);
	struct command_line command = { 0 };
	command_add(&command, "cp");
	command_add(&command, "%s", pipe);
	command_add(&command, "%s", markers);
	output_add(run->session->script, TEXT("# meanwhile: "));
	session_show(run->session, &command);
	command_release(&command);
	free(markers);
	free(pipe);
}

static void require_process(uint64_t pid)
{
	struct buffer path = { 0 };
	buffer_printf(&path, "/proc/%" PRIu64, pid);
	if (file_status(buffer_string(&path)).kind == FILE_IS_MISSING)
		fail("--pid: there is no process %" PRIu64 "; pidof NAME gives a program's", pid);
	buffer_release(&path);
}

/* perf would notice only once it has replaced the earlier recording. */
static void require_program(const char *name)
{
	const char *places = getenv("PATH");
	struct text rest =
		strchr(name, '/') ? TEXT(".") : text_of(places ? places : "/bin:/usr/bin");
	bool exists = false;
	while (rest.size && !exists) {
		char *place = text_copy(text_take_until(&rest, ':'));
		char *path = path_join(place, name);
		exists = file_is_regular(path);
		free(path);
		free(place);
	}
	if (!exists)
		fail("cannot find the program %s%s", name,
		     file_is_regular(name) ? " on PATH; put ./ before its name" : "");
}

void record_on_linux(struct session *session)
{
	const struct record_request *request = session->request;
	host_require_linux("recording a command or a process, unlike --app,");
	if (request->pid)
		require_process(request->pid);
	else if (!session->script)
		require_program(request->command.items[0]);
	struct perf_run run = { .session = session, .tracefs = tracefs_survey() };
	/* Given a tracepoint, perf would mount tracefs by itself. */
	run.level = run.tracefs.root ? LEVEL_TRACEPOINTS : LEVEL_KERNEL;
	if (!session->script)
		settle_level(&run);

	char *path = session_path(session, RECORDING_FILE);
	struct command_line command = perf_command(&run, path);
	if (request->command.count)
		command_add(&command, "--");
	for (size_t i = 0; i < request->command.count; i++)
		command_add(&command, "%s", request->command.items[i]);
	if (session->script)
		session_show(session, &command);
	else
		run_perf(&run, &command, path);
	if (session->script && run.tracefs.has_markers)
		show_markers(&run);
	command_release(&command);
	tracefs_release(&run.tracefs);
	free(path);
}
