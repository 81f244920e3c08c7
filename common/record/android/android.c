/* Records an app with the device's own simpleperf, under a trace of the system. */
#include <inttypes.h>
#include <stdio.h>

#include "os/clock.h"
#include "os/signals.h"
#include "record/android/system_trace.h"

struct android_run {
	struct session *session;
	const struct record_request *request;
	struct device device;
	struct system_trace trace;
	char path[64]; /* of the recording on the device */
	bool samples_kernel, samples_waits;
	bool has_seen_app, has_stopped;
};

/* The shell notes its pid for the signal that stops it, and then becomes simpleperf. */
static void build_simpleperf_script(const struct android_run *run, struct buffer *script)
{
	const struct record_request *request = run->request;
	struct command_line command = { 0 };
	command_add_words(&command, "simpleperf record --app");
	command_add(&command, "%s", request->app);
	command_add(&command, "-f");
	command_add(&command, "%" PRIu64, record_frequency(request));
	command_add_words(&command, run->samples_kernel ? "-e cpu-clock" : "-e cpu-clock:u");
	if (run->samples_waits)
		command_add(&command, "--trace-offcpu");
	command_add(&command, "--call-graph");
	command_add(&command, request->unwinding == UNWIND_BY_DWARF ? "dwarf" : "fp");
	/* The kernel refuses the trace's boot clock for tracepoints; the trace links the two. */
	command_add_words(&command, "--clockid monotonic --duration");
	command_add(&command, "%" PRIu64 ".%03" PRIu64, request->duration / SECOND,
		    request->duration % SECOND / 1000000);
	command_add(&command, "-o");
	command_add(&command, "%s", run->path);
	buffer_printf(script, "echo $$ >" DEVICE_FOLDER "%s.pid && exec ", run->device.name);
	command_quote(&command, script);
	command_release(&command);
}

static bool is_app_running(struct android_run *run)
{
	struct buffer names = { 0 };
	run->has_seen_app = run->has_seen_app || add_app_processes(&run->device, &names);
	buffer_release(&names);
	return run->has_seen_app;
}

/* Until the app starts, simpleperf heeds no request to stop. */
static void stop_simpleperf(struct android_run *run, struct child *simpleperf)
{
	bool is_recording = is_app_running(run);
	run->has_stopped = true;
	if (is_recording)
		note("stopping; a second Ctrl-C gives up the recording");
	device_script(&run->device, "kill -%s $(cat " DEVICE_FOLDER "%s.pid)",
		      is_recording ? "INT" : "KILL", run->device.name);
	if (is_recording)
		system_trace_stop(&run->trace);
	else
		child_kill(simpleperf);
}

/* The trace's buffer is a ring, so it must not run on while simpleperf works on its samples. */
static void attend(struct android_run *run, struct child *simpleperf)
{
	uint64_t began = 0, next_look = 0, last_look = clock_now() + LONGEST_WAIT_FOR_APP;
	while (!adb_has_ended(&run->device.adb, simpleperf)) {
		if (!began && clock_now() >= next_look) {
			began = is_app_running(run) ? clock_now() : 0;
			if (began)
				note("recording; Ctrl-C stops early");
			else if (!next_look)
				note("waiting for %s; start it on the device", run->request->app);
			next_look = clock_now() + SECOND / 4;
		}
		if (!run->has_stopped &&
		    (run->device.adb.requests || (!began && clock_now() > last_look)))
			stop_simpleperf(run, simpleperf);
		uint64_t elapsed = began ? clock_now() - began : 0;
		if (elapsed > TRACE_MARGIN && elapsed - TRACE_MARGIN > run->request->duration)
			system_trace_stop(&run->trace);
	}
}

static bool run_simpleperf(struct android_run *run)
{
	struct buffer script = { 0 };
	build_simpleperf_script(run, &script);
	if (run->session->script) {
		adb_shell(&run->device.adb, buffer_string(&script));
	} else {
		struct child simpleperf = adb_start_shell(&run->device.adb, buffer_string(&script));
		attend(run, &simpleperf);
	}
	buffer_release(&script);
	return !run->device.adb.status;
}

static void explain_failure(const struct android_run *run, struct buffer *out)
{
	const char *app = run->request->app;
	enum { COMMAND_NOT_FOUND = 127 };
	if (device_said(&run->device, "profileable") || device_said(&run->device, "debuggable") ||
	    device_said(&run->device, "failed to find package"))
		buffer_printf(
			out,
			"%s is not installed, or not profileable; find its name with `adb shell "
			"pm list packages`, and add <profileable android:shell=\"true\"/> to "
			"the <application> of its manifest, or install a debuggable build",
			app);
	else if (run->has_stopped && !run->has_seen_app)
		buffer_printf(out, "%s did not start, so nothing was recorded", app);
	else if (run->device.adb.requests > 1)
		buffer_add(out, TEXT("the recording was given up"));
	else if (run->device.adb.status == COMMAND_NOT_FOUND)
		buffer_add(out, TEXT("the device has no simpleperf; record with the NDK's "
				     "app_profiler.py, which brings its own"));
	else if (device_said(&run->device, "perf_harden") ||
		 device_said(&run->device, "Permission denied"))
		buffer_printf(out,
			      "simpleperf lacks a permission: %.*s; run `adb shell setprop "
			      "security.perf_harden 0`",
			      TEXT_ARG(adb_reason(&run->device.adb)));
	else
		buffer_printf(out, "simpleperf failed: %.*s",
			      TEXT_ARG(adb_reason(&run->device.adb)));
}

static bool has_refused_waits(const struct android_run *run)
{
	return device_said(&run->device, "trace-offcpu") ||
	       device_said(&run->device, "sched:sched_switch") ||
	       device_said(&run->device, "regs for tracepoint");
}

static bool has_refused_kernel(const struct android_run *run)
{
	return device_said(&run->device, "kernel samples") ||
	       device_said(&run->device, "'cpu-clock' is not supported") ||
	       device_said(&run->device, "Permission denied");
}

/* After a failure. False when there is nothing more to do without. */
static bool ask_for_less(struct android_run *run)
{
	if (run->device.adb.requests || run->has_stopped)
		return false;
	if (run->samples_waits && has_refused_waits(run)) {
		warning("the stacks of waits are left out, since the device refuses "
			"--trace-offcpu: %.*s",
			TEXT_ARG(adb_reason(&run->device.adb)));
		run->samples_waits = false;
		return true;
	}
	if (!run->samples_kernel || !has_refused_kernel(run))
		return false;
	note("the device allows no samples in system calls, where drivers spend much of their "
	     "time; run `adb root` first to get them");
	run->samples_kernel = false;
	return true;
}

static void remove_from_device(struct android_run *run, const char *path, const char *other_path)
{
	device_script(&run->device,
		      "rm -f %s %s " DEVICE_FOLDER "%s.pid " DEVICE_FOLDER "%s.trace-pid", path,
		      other_path, run->device.name, run->device.name);
}

static void record_samples(struct android_run *run)
{
	do {
		if (run_simpleperf(run))
			return;
	} while (ask_for_less(run));
	struct buffer message = { 0 };
	explain_failure(run, &message);
	system_trace_stop(&run->trace);
	remove_from_device(run, run->path, run->trace.path);
	fail("%s", buffer_string(&message));
}

static bool fetch(struct android_run *run, const char *remote, const char *name, char **entry)
{
	char *path = session_path(run->session, name);
	bool is_fetched = adb_pull(&run->device.adb, remote, path);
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
	const struct system_trace *trace = &run->trace;
	if (!fetch(run, run->path, RECORDING_FILE, &bundle->recording))
		fail("cannot fetch the recording: %.*s; `adb pull` may still get %s%s%s",
		     TEXT_ARG(adb_reason(&run->device.adb)), run->path,
		     trace->is_whole ? " and " : "", trace->is_whole ? trace->path : "");
	bool is_left = trace->is_whole && !fetch(run, trace->path, trace->file, &bundle->trace);
	if (is_left)
		warning("cannot fetch the trace, so frames, wakers and markers are left out: %.*s; "
			"`adb "
			"pull` may still get %s, for sp-decode --trace",
			TEXT_ARG(adb_reason(&run->device.adb)), trace->path);
	run->session->is_cut_short = is_left;
	remove_from_device(run, run->path, is_left ? "" : trace->path);
}

void record_on_android(struct session *session)
{
	struct android_run run = { .session = session,
				   .request = session->request,
				   .device = device_open(session),
				   .samples_kernel = true,
				   .samples_waits = true };
	snprintf(run.path, sizeof(run.path), DEVICE_FOLDER "%s.data", run.device.name);
	if (!run.device.is_root && !session->script)
		note("kernel frames are left out; they need `adb root`");
	run.trace = system_trace_start(&run.device);
	record_samples(&run);
	system_trace_stop(&run.trace);
	fetch_files(&run);
	stop_requests_obey();
	adb_close(&run.device.adb);
}
