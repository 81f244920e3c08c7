/* Records an app with the device's own simpleperf and atrace. */
#include <inttypes.h>

#include "os/clock.h"
#include "os/signals.h"
#include "record/adb.h"

#define REMOTE_RECORDING "/data/local/tmp/sp-record.data"
#define REMOTE_TRACE "/data/local/tmp/sp-record.atrace"
#define REMOTE_PID "/data/local/tmp/sp-record.pid"
#define REMOVE_REMOTE_FILES "rm -f " REMOTE_RECORDING " " REMOTE_TRACE " " REMOTE_PID
#define DEFAULT_CATEGORIES "gfx,view,am,dalvik"

#define SECOND UINT64_C(1000000000)
/* How much longer than simpleperf atrace runs, since simpleperf takes a while to start. */
#define TRACE_MARGIN (5 * SECOND)

struct android_run {
	struct session *session;
	const struct record_request *request;
	struct adb adb;
	bool samples_kernel, samples_waits;
	bool is_tracing, has_trace;
	bool has_seen_app;
};

/* Releases the command. */
static bool run_on_device(struct android_run *run, struct command_line *command)
{
	struct buffer script = { 0 };
	command_quote(command, &script);
	bool succeeded = adb_shell(&run->adb, buffer_string(&script));
	buffer_release(&script);
	command_release(command);
	return succeeded;
}

static bool has_said(const struct android_run *run, const char *words)
{
	return text_find(buffer_text(&run->adb.errors), words) ||
	       text_find(buffer_text(&run->adb.output), words);
}

static void start_trace(struct android_run *run)
{
	enum { KB_PER_SECOND = 2048, MOST_KB = 65536 }; /* for each CPU */
	const struct record_request *request = run->request;
	uint64_t seconds = request->duration / SECOND + TRACE_MARGIN / SECOND;
	struct command_line command = { 0 };
	command_add_words(&command, "atrace --async_start -b");
	command_add(&command, "%" PRIu64, MIN(seconds * KB_PER_SECOND, MOST_KB));
	command_add(&command, "-a");
	command_add(&command, "%s", request->app);
	command_add(&command, "sched");
	struct text rest = text_of(request->categories ? request->categories : DEFAULT_CATEGORIES);
	while (rest.size) {
		struct text category = text_take_until(&rest, ',');
		command_add(&command, "%.*s", TEXT_ARG(category));
	}
	/* atrace exits with 0 when it cannot start, and goes on without a category that it lacks.
	 */
	bool has_started = run_on_device(run, &command) && !has_said(run, "unable to start");
	struct text errors = buffer_text(&run->adb.errors);
	struct text complaint = text_trim(text_take_until(&errors, '\n'));
	run->is_tracing = has_started;
	if (!has_started) {
		warning("atrace cannot start, so wakers and markers are left out: %.*s; stop any "
			"other system trace, and check --categories with `adb shell atrace "
			"--list_categories`",
			TEXT_ARG(complaint.size ? complaint : adb_reason(&run->adb)));
	} else if (complaint.size) {
		warning("atrace: %.*s", TEXT_ARG(complaint));
	}
}

static void stop_trace(struct android_run *run)
{
	if (!run->is_tracing)
		return;
	run->is_tracing = false;
	run->has_trace = adb_shell(&run->adb, "atrace --async_stop -z -o " REMOTE_TRACE);
	if (!run->has_trace)
		warning("atrace did not stop, so wakers and markers are left out: %.*s; stop it "
			"with `adb shell atrace --async_stop -o /dev/null`",
			TEXT_ARG(adb_reason(&run->adb)));
}

/* The shell notes its pid for the signal that stops it, and then becomes simpleperf. */
static void build_simpleperf_script(const struct android_run *run, struct buffer *script)
{
	const struct record_request *request = run->request;
	struct command_line command = { 0 };
	command_add_words(&command, "simpleperf record --app");
	command_add(&command, "%s", request->app);
	command_add(&command, "-f");
	command_add(&command, "%" PRIu64, request->frequency);
	command_add_words(&command, run->samples_kernel ? "-e cpu-clock" : "-e cpu-clock:u");
	if (run->samples_waits)
		command_add(&command, "--trace-offcpu");
	command_add(&command, "--call-graph");
	command_add(&command, request->unwinding == UNWIND_BY_DWARF ? "dwarf" : "fp");
	/* The kernel refuses atrace's boot clock for tracepoints; its sync marker links the two. */
	command_add_words(&command, "--clockid monotonic --duration");
	command_add(&command, "%" PRIu64 ".%03" PRIu64, request->duration / SECOND,
		    request->duration % SECOND / 1000000);
	command_add_words(&command, "-o " REMOTE_RECORDING);
	buffer_add(script, TEXT("echo $$ >" REMOTE_PID " && exec "));
	command_quote(&command, script);
	command_release(&command);
}

static bool is_app_running(struct android_run *run)
{
	struct command_line command = { 0 };
	command_add(&command, "pidof");
	command_add(&command, "%s", run->request->app);
	run->has_seen_app = run->has_seen_app || run_on_device(run, &command);
	command_release(&command);
	return run->has_seen_app;
}

/* Until the app starts, simpleperf heeds no request to stop. */
static void interrupt_simpleperf(struct android_run *run, struct child *simpleperf)
{
	if (is_app_running(run)) {
		note("stopping; a second Ctrl-C gives up the recording");
		adb_shell(&run->adb, "kill -INT $(cat " REMOTE_PID ")");
		stop_trace(run);
	} else {
		adb_shell(&run->adb, "kill -KILL $(cat " REMOTE_PID ")");
		child_kill(simpleperf);
	}
}

/* atrace's buffer is a ring, so it must not run on while simpleperf works on its samples. */
static void attend(struct android_run *run, struct child *simpleperf)
{
	uint64_t began = 0, next_look = 0;
	bool was_interrupted = false;
	while (!adb_has_ended(&run->adb, simpleperf)) {
		if (!began && clock_now() >= next_look) {
			began = is_app_running(run) ? clock_now() : 0;
			if (began)
				note("recording; Ctrl-C stops early");
			else if (!next_look)
				note("waiting for %s; start it on the device", run->request->app);
			next_look = clock_now() + SECOND / 4;
		}
		if (run->adb.requests && !was_interrupted) {
			was_interrupted = true;
			interrupt_simpleperf(run, simpleperf);
		}
		uint64_t elapsed = began ? clock_now() - began : 0;
		if (elapsed > TRACE_MARGIN && elapsed - TRACE_MARGIN > run->request->duration)
			stop_trace(run);
	}
}

static bool run_simpleperf(struct android_run *run)
{
	struct buffer script = { 0 };
	build_simpleperf_script(run, &script);
	if (run->session->script) {
		adb_shell(&run->adb, buffer_string(&script));
	} else {
		struct child simpleperf = adb_start_shell(&run->adb, buffer_string(&script));
		attend(run, &simpleperf);
	}
	buffer_release(&script);
	return !run->adb.status;
}

static void explain_failure(const struct android_run *run, struct buffer *out)
{
	const char *app = run->request->app;
	enum { COMMAND_NOT_FOUND = 127 };
	if (has_said(run, "profileable") || has_said(run, "debuggable") ||
	    has_said(run, "failed to find package"))
		buffer_printf(
			out,
			"%s is not installed, or not profileable; find its name with `adb shell "
			"pm list packages`, and add <profileable android:shell=\"true\"/> to "
			"the <application> of its manifest, or install a debuggable build",
			app);
	else if (run->adb.requests && !run->has_seen_app)
		buffer_printf(out, "%s did not start, so nothing was recorded", app);
	else if (run->adb.requests > 1)
		buffer_add(out, TEXT("the recording was given up"));
	else if (run->adb.status == COMMAND_NOT_FOUND)
		buffer_add(out, TEXT("the device has no simpleperf; record with the NDK's "
				     "app_profiler.py, which brings its own"));
	else if (has_said(run, "perf_harden") || has_said(run, "Permission denied"))
		buffer_printf(out,
			      "simpleperf lacks a permission: %.*s; run `adb shell setprop "
			      "security.perf_harden 0`",
			      TEXT_ARG(adb_reason(&run->adb)));
	else
		buffer_printf(out, "simpleperf failed: %.*s", TEXT_ARG(adb_reason(&run->adb)));
}

static bool has_refused_waits(const struct android_run *run)
{
	return has_said(run, "trace-offcpu") || has_said(run, "sched:sched_switch") ||
	       has_said(run, "regs for tracepoint");
}

static void record_samples(struct android_run *run)
{
	if (run_simpleperf(run))
		return;
	if (!run->adb.requests && has_refused_waits(run)) {
		warning("the stacks of waits are left out, since the device refuses "
			"--trace-offcpu: %.*s",
			TEXT_ARG(adb_reason(&run->adb)));
		run->samples_waits = false;
		if (run_simpleperf(run))
			return;
	}
	struct buffer message = { 0 };
	explain_failure(run, &message);
	stop_trace(run);
	adb_shell(&run->adb, REMOVE_REMOTE_FILES);
	fail("%s", buffer_string(&message));
}

static bool fetch(struct android_run *run, const char *remote, const char *name, char **entry)
{
	char *path = session_path(run->session, name);
	bool is_fetched = adb_pull(&run->adb, remote, path);
	if (is_fetched)
		*entry = text_copy(text_of(name));
	else
		file_remove(path);
	free(path);
	return is_fetched;
}

static void fetch_files(struct android_run *run)
{
	struct bundle *bundle = &run->session->bundle;
	if (!fetch(run, REMOTE_RECORDING, RECORDING_FILE, &bundle->recording))
		fail("cannot fetch the recording: %.*s; `adb pull` may still get " REMOTE_RECORDING
		     " and " REMOTE_TRACE,
		     TEXT_ARG(adb_reason(&run->adb)));
	if (run->has_trace && !fetch(run, REMOTE_TRACE, TRACE_FILE, &bundle->trace))
		warning("cannot fetch the trace, so wakers and markers are left out: %.*s; `adb "
			"pull` may still get " REMOTE_TRACE ", for sp-decode --trace",
			TEXT_ARG(adb_reason(&run->adb)));
	else
		adb_shell(&run->adb, REMOVE_REMOTE_FILES);
}

void record_on_android(struct session *session)
{
	struct android_run run = { .session = session,
				   .request = session->request,
				   .adb = adb_open(session),
				   .samples_waits = true };
	stop_requests_collect();
	if (!adb_shell(&run.adb, REMOVE_REMOTE_FILES " && id -u"))
		fail("cannot use the device's /data/local/tmp: %.*s",
		     TEXT_ARG(adb_reason(&run.adb)));
	run.samples_kernel = text_is(last_line(buffer_text(&run.adb.output)), "0");
	if (!run.samples_kernel && !session->script)
		note("kernel frames are left out; they need `adb root`");
	start_trace(&run);
	record_samples(&run);
	stop_trace(&run);
	fetch_files(&run);
	stop_requests_obey();
	adb_close(&run.adb);
}
