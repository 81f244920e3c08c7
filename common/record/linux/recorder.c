/* Records a command or a process on Linux: starts it, looks at it every few milliseconds, and
 * stops. */
#include <errno.h>
#include <inttypes.h>

#include "os/clock.h"
#include "os/host.h"
#include "os/launch.h"
#include "os/signals.h"
#include "record/linux/command.h"
#include "record/linux/frame_rate.h"
#include "record/linux/kernel_events.h"
#include "record/linux/messages.h"
#include "record/linux/proc.h"
#include "record/linux/watch.h"
#include "record/linux/worker.h"
#include "record/session.h"

#define SECOND (1000 * MILLISECOND)
#define OFFER_PERIOD (40 * MILLISECOND)
/* How long a launcher's orphans may take to present, and a stopped command to end. */
#define PATIENCE (5 * SECOND)
/* Of the samples, while the frame rate is high. */
#define SLOW_PERIOD (8 * MILLISECOND)
/* While more than this waits for the worker, facts are dropped. */
enum { MOST_WAITING_BYTES = 20 << 20, MOST_FREQUENCY = 100000 };

struct recorder {
	struct session *session;
	const struct record_request *request;
	struct program program; /* zeroed under --pid, as are the next three */
	struct launch launch;
	struct messages messages;
	bool has_preload;
	int32_t pid;

	struct kernel_events *events; /* NULL where they are refused */
	struct watch watch;
	struct frame_rate frame_rate;
	struct worker *worker;
	int fd;
	struct buffer facts, text;
	uint64_t started, command_ended, now, lost;
	bool was_stopped;
};

static uint64_t period_of(const struct record_request *request)
{
	return SECOND / record_frequency(request);
}

static void check_process(struct recorder *self)
{
	uint64_t pid = self->request->pid;
	self->pid = pid <= INT32_MAX ? (int32_t)pid : 0;
	struct text status = proc_read(&self->text, proc_path(self->pid, self->pid, "status").text);
	const char *group = text_find(status, "\nTgid:\t");
	if (!group)
		fail("--pid: there is no process %" PRIu64 "; pidof NAME gives a program's", pid);
	self->pid = (int32_t)strtol(group + strlen("\nTgid:\t"), NULL, 10);
	if (!proc_read(&self->text, proc_path(self->pid, self->pid, "maps").text).size)
		fail("--pid: process %" PRIu64
		     " cannot be looked into; only root can record one that is "
		     "another user's, or setuid",
		     pid);
}

static void prepare_command(struct recorder *self)
{
	struct command_line command = { 0 };
	for (size_t i = 0; i < self->request->command.count; i++)
		command_add(&command, "%s", self->request->command.items[i]);
	self->program = program_find(self->request->command.items[0]);
	self->messages = messages_open();
	struct command_line variables = preload_variables(&self->program, self->messages.fd);
	self->has_preload = variables.words.count;
	self->launch = launch_prepare(command_argv(&command), command_argv(&variables));
	self->pid = self->launch.pid;
	command_release(&variables);
	command_release(&command);
}

/* Older kernels raise the signal of a timer on CPU time at the tick itself, which may end a call.
 */
static bool timers_are_safe(void)
{
	struct system_facts system = inspect_system();
	char *rest;
	long major = strtol(system.release, &rest, 10),
	     minor = strtol(rest + (*rest == '.'), NULL, 10);
	return major * 1000 + minor >= (strcmp(system.machine, "x86_64") == 0 ? 5010 : 5016);
}

static void poll_instead(struct recorder *self, int error)
{
	bool samples = self->has_preload && !self->program.is_static && timers_are_safe();
	if (self->has_preload && timers_are_safe())
		messages_ask_for_samples(&self->messages, period_of(self->request));
	self->watch.polls = true;
	note("perf events are refused (%s), so times are estimates, good to about 4 ms%s; `sudo "
	     "sysctl "
	     "kernel.perf_event_paranoid=2` allows them, where no container forbids it",
	     strerror(error), samples ? "" : ", and running code has no stacks");
}

static void open_events(struct recorder *self)
{
	const struct record_request *request = self->request;
	id_list tids = { 0 };
	inspect_ids(proc_path(self->pid, self->pid, "..").text, &tids);
	launch_allow_many_files();
	self->events = kernel_events_open(
		(struct event_settings){
			.period = period_of(request),
			.slow_period = self->has_preload && !request->frequency ? SLOW_PERIOD : 0,
			.by_frame_pointers = request->unwinding == UNWIND_BY_FRAME_POINTERS,
			.awaits_exec = !request->pid },
		&tids);
	if (!self->events)
		poll_instead(self, errno);
	free(tids.items);
}

/* The index is written first, so that what a killed recorder leaves can be read. */
static void open_files(struct recorder *self)
{
	struct session *session = self->session;
	session->bundle.recording = text_copy(TEXT(RECORDING_FILE));
	bundle_write(&session->bundle, session->unfinished);
	char *path = session_path(session, RECORDING_FILE);
	self->fd = private_file_create(path);
	if (self->fd < 0)
		fail("cannot create %s: %s; name another directory with -o", path, strerror(errno));
	free(path);
}

static void start(struct recorder *self)
{
	bool is_command = !self->request->pid;
	self->started = self->now = clock_now();
	struct text name =
		is_command ? text_base_name(text_of(self->program.path))
			   : proc_read(&self->text, proc_path(self->pid, self->pid, "comm").text);
	struct fact origin = {
		.time = self->started, .pid = self->pid, .tid = self->pid, .cpu = -1
	};
	origin.value = self->watch.polls ? START_POLLED : 0;
	facts_add_note(&self->facts, origin, OWN_START, name);
	int error = is_command ? launch_start(&self->launch) : 0;
	if (error)
		fail("cannot run %s: %s%s", self->program.path, strerror(error),
		     error == EACCES   ? "; allow it with chmod +x"
		     : error == ENOENT ? "; the interpreter that it names is missing"
				       : "");
	if (!is_command || self->watch.polls)
		watch_adopt(&self->watch, self->pid, self->started);
	struct writer_settings settings = {
		.fd = self->fd,
		.copy_fd = self->request->live_fd,
		.period = period_of(self->request),
		.samples_kernel = self->events && kernel_events_sample_kernel(self->events)
	};
	self->worker = worker_start(settings, !is_command || self->watch.polls);
	if (!is_command)
		note("recording%s; frames, markers and who signals a thread are left out, since "
		     "they need a "
		     "program that sp-record starts: sp-record -- COMMAND",
		     self->request->duration ? "" : " until Ctrl-C, or until the process ends");
}

/* Removes the facts of these kinds, a bit for each, from this offset on. Returns their number. */
static uint64_t drop_facts(struct buffer *facts, size_t offset, unsigned kinds)
{
	size_t kept = offset;
	uint64_t count = 0;
	for (size_t start = offset; offset < facts->size; start = offset) {
		if (kinds >> facts_next(facts, &offset)->kind & 1) {
			count++;
			continue;
		}
		memmove(facts->bytes + kept, facts->bytes + start, offset - start);
		kept += offset - start;
	}
	facts->size = kept;
	return count;
}

/* Keeps memory bounded when the worker falls behind: first the stacks go, and then all that is
 * frequent. */
static void shed_facts(struct recorder *self, size_t offset)
{
	const unsigned frequent = 1U << FACT_NOTE | 1U << FACT_SWITCH_IN | 1U << FACT_SWITCH_OUT |
				  1U << FACT_PREEMPTED;
	bool loses_switches = offset > 2 * (size_t)MOST_WAITING_BYTES;
	struct fact loss = { .time = self->now, .cpu = loses_switches ? 0 : -1, .kind = FACT_LOST };
	loss.value = drop_facts(&self->facts, offset,
				1U << FACT_STACK | (loses_switches ? frequent : 0));
	if (loss.value)
		facts_add(&self->facts, loss, TEXT(""));
}

static void look(struct recorder *self)
{
	size_t first = self->facts.size;
	self->now = clock_now();
	if (self->events)
		kernel_events_read(self->events, self->now, &self->facts);
	messages_read(&self->messages, self->now, &self->facts);
	watch_take_facts(&self->watch, first);
	frame_rate_update(&self->frame_rate, self->messages.present_count,
			  self->messages.last_present, self->now);
	if (!self->frame_rate.skips_look || self->watch.is_last_look)
		watch_look(&self->watch, self->now);
	if (self->events)
		kernel_events_slow_down(self->events, self->frame_rate.is_high);
	if (first > MOST_WAITING_BYTES)
		shed_facts(self, first);
	/* Ctrl-C at a terminal ends the command too, which must not hide that it hung. */
	self->was_stopped |= stop_was_requested();
	if (self->was_stopped)
		drop_facts(&self->facts, first, 1U << FACT_EXIT);
	for (const struct fact *fact; (fact = facts_next(&self->facts, &first));)
		self->lost += fact->kind == FACT_LOST ? fact->value : 0;
}

static int32_t living_presenter(const struct recorder *self)
{
	for (size_t i = 0; i < self->messages.presenters.count; i++)
		if (watch_has_process(&self->watch, self->messages.presenters.items[i]))
			return self->messages.presenters.items[i];
	return 0;
}

/* A launcher may end before the program that it started. A daemon that it started never does. */
static bool has_ended(struct recorder *self)
{
	if (self->request->pid)
		return !watch_has_process(&self->watch, self->pid);
	launch_check(&self->launch);
	if (!self->launch.has_ended)
		return false;
	if (!self->command_ended)
		self->command_ended = self->now;
	bool may_yet_present = !self->messages.present_count && !self->launch.status &&
			       self->now - self->command_ended < PATIENCE;
	return !self->launch.has_descendants || !(may_yet_present || living_presenter(self));
}

static bool is_over(struct recorder *self)
{
	uint64_t duration = self->request->duration;
	self->was_stopped |= duration && self->now - self->started >= duration;
	return self->was_stopped || worker_has_failed(self->worker) || has_ended(self);
}

static void record(struct recorder *self)
{
	for (uint64_t next_offer = 0; !self->was_stopped; clock_sleep(LOOK_PERIOD)) {
		look(self);
		if (self->now < next_offer)
			continue;
		worker_offer(self->worker, &self->facts, self->now);
		next_offer = self->now + OFFER_PERIOD;
		if (is_over(self)) {
			self->watch.is_last_look = true;
			look(self);
			return;
		}
	}
}

static void finish_file(struct recorder *self)
{
	kernel_events_close(self->events);
	int error = worker_finish(self->worker, &self->facts, self->now);
	if (!file_close(self->fd) && !error)
		error = errno;
	if (self->request->live_fd)
		file_close(self->request->live_fd);
	if (!error)
		return;
	warning("cannot write the recording: %s; it ends after about %.1f s, and the command goes "
		"on; make "
		"room, or name another directory with -o",
		strerror(error), (double)(self->now - self->started) / (double)SECOND);
	self->session->is_cut_short = true;
	self->session->status = EXIT_ERROR;
}

/* Returns whether the command has ended. A request to stop ends the wait. */
static bool await_command(struct recorder *self, uint64_t patience)
{
	for (uint64_t began = clock_now(); clock_now() - began < patience && !stop_was_requested();
	     clock_sleep(10 * MILLISECOND)) {
		launch_check(&self->launch);
		if (self->launch.has_ended)
			return true;
	}
	return false;
}

/* Ctrl-C at a terminal has reached the command too, so it first gets a moment to end by itself. */
static void stop_command(struct recorder *self)
{
	int32_t presenter = living_presenter(self);
	bool has_ended = await_command(self, SECOND / 4);
	uint64_t unused;
	if (presenter && presenter != self->pid && inspect_cpu_time(presenter, &unused))
		launch_stop(presenter, false);
	if (has_ended)
		return;
	launch_stop(self->pid, false);
	if (await_command(self, PATIENCE))
		return;
	note("%s did not end when asked to, so it is killed", self->program.path);
	launch_stop(self->pid, true);
	await_command(self, PATIENCE);
}

static void end_command(struct recorder *self)
{
	if (self->was_stopped || !await_command(self, UINT64_MAX)) {
		stop_command(self);
		return;
	}
	struct child ended = { .status = self->launch.status,
			       .signal = self->launch.signal,
			       .is_attached = true };
	if (child_succeeded(&ended))
		return;
	self->text.size = 0;
	child_describe(&ended, &self->text);
	warning("%s %s; the recording is kept", self->program.path, buffer_string(&self->text));
	self->session->status = EXIT_ERROR;
}

static void tell_what_is_missing(const struct recorder *self)
{
	if (self->has_preload && !self->messages.has_library)
		explain_missing_library(&self->program);
	else if (self->has_preload && !self->messages.present_count)
		note("%s presented no frame through GLX, EGL or Vulkan, so only its threads are "
		     "recorded; if it "
		     "hands the work to a launcher or a sandbox, run sp-record there",
		     self->program.path);
	if (self->watch.was_refused && !self->program.is_privileged)
		warning("the system hides where some threads wait, so those waits have no stacks; "
			"%s",
			self->request->pid ? "start the program with sp-record, or run that as root"
					   : "kernel.yama.ptrace_scope must be 0 or 1, or run "
					     "sp-record as root");
	if (self->lost)
		warning("%" PRIu64 " events were lost, since the recorder could not keep up; lower "
			"--frequency, "
			"or raise ulimit -l",
			self->lost);
}

/* No program of ours runs, so there is only the command to show. */
static void show_command(const struct session *session)
{
	struct command_line command = { 0 };
	for (size_t i = 0; i < session->request->command.count; i++)
		command_add(&command, "%s", session->request->command.items[i]);
	output_add(session->script,
		   TEXT("# sp-record opens its own perf events, and runs no recorder\n"));
	if (command.words.count)
		session_show(session, &command);
	command_release(&command);
}

void record_on_linux(struct session *session)
{
	host_require_linux("recording a command or a process, unlike --app,");
	if (session->request->frequency > MOST_FREQUENCY)
		fail("--frequency must be at most %d", MOST_FREQUENCY);
	if (session->script) {
		show_command(session);
		return;
	}
	struct recorder self = { .session = session, .request = session->request };
	self.watch.facts = &self.facts;
	if (self.request->pid)
		check_process(&self);
	else
		prepare_command(&self);
	stop_requests_collect();
	open_events(&self);
	open_files(&self);
	start(&self);
	record(&self);
	finish_file(&self);
	tell_what_is_missing(&self);
	if (!self.request->pid)
		end_command(&self);
	stop_requests_obey();
	messages_close(&self.messages);
	watch_release(&self.watch);
	buffer_release(&self.facts);
	buffer_release(&self.text);
	free(self.program.path);
}
