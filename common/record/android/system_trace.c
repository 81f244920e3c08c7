#include "record/android/system_trace.h"

#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_CATEGORIES "gfx,view,am,dalvik,binder_driver,aidl,input,freq"
#define WITHOUT_TRACE "so frames, wakers and markers are left out"
/* Holds while the process is still Perfetto's, and not another that got its number. */
#define PERFETTO_RUNS "grep -qs perfetto /proc/$pid/cmdline"

static bool is_listed(struct text list, struct text category)
{
	while (list.size) {
		struct text line = text_take_until(&list, '\n');
		if (text_equal(text_take_word(&line), category))
			return true;
	}
	return false;
}

/* One category that the device lacks costs every marker, under Perfetto too. */
static void add_categories(struct device *device, struct command_line *categories)
{
	const char *asked = device->request->categories;
	bool has_list =
		!device->adb.session->script && device_script(device, "atrace --list_categories");
	for (struct text rest = text_of(asked ? asked : DEFAULT_CATEGORIES); rest.size;) {
		struct text category = text_take_until(&rest, ',');
		if (!has_list || is_listed(buffer_text(&device->adb.output), category))
			command_add(categories, "%.*s", TEXT_ARG(category));
		else if (asked)
			warning("--categories: the device has no '%.*s'; `adb shell atrace "
				"--list_categories` lists those that it has",
				TEXT_ARG(category));
	}
}

static void add_kernel_events(struct buffer *config, const struct device *device)
{
	const char *events =
		"sched/sched_switch sched/sched_waking sched/sched_wakeup_new "
		"sched/sched_blocked_reason task/task_newtask task/task_rename power/cpu_frequency";
	/* Until Android 14, only these tell an interrupt's wakeup from the interrupted thread's. */
	const char *interrupts =
		"irq/irq_handler_entry irq/irq_handler_exit irq/softirq_entry irq/softirq_exit";
	const char *lists[] = { events, device->sdk < ANDROID_14 ? interrupts : "" };
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (struct text rest = text_of(lists[i]), event;
		     (event = text_take_word(&rest)).size;)
			buffer_printf(config, " ftrace_events: \"%.*s\"", TEXT_ARG(event));
}

static void build_perfetto_config(struct buffer *config, struct device *device)
{
	enum { SECONDS_IN_BUFFER = 15 };
	const struct record_request *request = device->request;
	uint64_t longest = MIN(request->duration, UINT32_MAX * (SECOND / 2000)) + TRACE_MARGIN +
			   LONGEST_WAIT_FOR_APP;
	buffer_printf(config, "duration_ms: %" PRIu64, longest / (SECOND / 1000));
	if (request->duration > SECONDS_IN_BUFFER * SECOND)
		buffer_add(config, TEXT(" write_into_file: true file_write_period_ms: 2500"));
	buffer_add(
		config,
		TEXT(" buffers { size_kb: 131072 fill_policy: RING_BUFFER }"
		     " buffers { size_kb: 4096 fill_policy: RING_BUFFER }"
		     " data_sources { config { name: \"linux.process_stats\" target_buffer: 1"
		     " process_stats_config { scan_all_processes_on_start: true } } }"
		     " data_sources { config { name: \"linux.system_info\" target_buffer: 1 } }"
		     " data_sources { config { name: \"android.surfaceflinger.frametimeline\" } }"
		     " data_sources { config { name: \"linux.ftrace\" ftrace_config {"
		     " buffer_size_kb: 8192 compact_sched { enabled: true } symbolize_ksyms: "
		     "true"));
	add_kernel_events(config, device);
	struct command_line categories = { 0 };
	add_categories(device, &categories);
	for (size_t i = 0; i < categories.words.count; i++)
		buffer_printf(config, " atrace_categories: \"%s\"", categories.words.items[i]);
	command_release(&categories);
	buffer_printf(config, " atrace_apps: \"%s\" atrace_apps: \"%s:*\" } } }", request->app,
		      request->app);
}

static bool start_perfetto(struct system_trace *trace)
{
	struct device *device = trace->device;
	struct buffer config = { 0 };
	build_perfetto_config(&config, device);
	/* Android 12's perfetto returns before its sources have started. */
	bool waits = device->sdk >= ANDROID_13;
	bool has_started =
		device_script(device,
			      "echo '%s' | perfetto --txt -c - -o %s --background%s >" DEVICE_FOLDER
			      "%s.trace-pid%s",
			      buffer_string(&config), trace->path, waits ? "-wait" : "",
			      device->name, waits ? "" : " && sleep 1");
	buffer_release(&config);
	if (!has_started)
		warning("Perfetto cannot start, " WITHOUT_TRACE
			": %.*s; stop any other system trace, and try again",
			TEXT_ARG(adb_reason(&device->adb)));
	return has_started;
}

/* Its file is whole only once it has gone. */
static bool stop_perfetto(struct system_trace *trace)
{
	return device_script(trace->device,
			     "pid=$(cat " DEVICE_FOLDER "%s.trace-pid); ! " PERFETTO_RUNS
			     " || kill -TERM $pid; while " PERFETTO_RUNS
			     "; do sleep 0.1; done; test -s %s",
			     trace->device->name, trace->path);
}

/* atrace would reset the other trace's events and buffer, without an error. */
static bool is_already_tracing(struct device *device)
{
	device_script(device, "cat /sys/kernel/tracing/tracing_on "
			      "/sys/kernel/debug/tracing/tracing_on 2>/dev/null");
	return text_starts_with(buffer_text(&device->adb.output), "1");
}

/* It takes whole names, so the app's other processes are named too. A star is any that may trace.
 */
static void add_traced_apps(struct device *device, struct command_line *command)
{
	struct buffer apps = { 0 };
	buffer_add(&apps, text_of(device->request->app));
	add_app_processes(device, &apps);
	command_add(command, "-a");
	command_add(command, "%s%s", buffer_string(&apps), device->sdk >= ANDROID_9 ? ",*" : "");
	buffer_release(&apps);
}

static bool start_atrace(struct system_trace *trace)
{
	enum { KB_PER_SECOND = 2048, MOST_KB = 65536 }; /* for each CPU */
	struct device *device = trace->device;
	if (is_already_tracing(device)) {
		warning("another system trace is running, " WITHOUT_TRACE
			"; let it end, or stop a forgotten one with `adb shell atrace --async_stop "
			"-o /dev/null`");
		return false;
	}
	uint64_t seconds = device->request->duration / SECOND + TRACE_MARGIN / SECOND;
	struct command_line command = { 0 };
	command_add_words(&command, "atrace --async_start -b");
	command_add(&command, "%" PRIu64, MIN(seconds * KB_PER_SECOND, MOST_KB));
	add_traced_apps(device, &command);
	command_add(&command, "sched");
	add_categories(device, &command);
	/* It may exit with 0 when it cannot start, and it leaves on what it had turned on by then.
	 */
	if (device_run(device, &command) && !device_said(device, "unable to start"))
		return true;
	struct text errors = buffer_text(&device->adb.errors);
	struct text complaint = text_trim(text_take_until(&errors, '\n'));
	warning("atrace cannot start, " WITHOUT_TRACE
		": %.*s; a shorter --duration needs less of the device's memory",
		TEXT_ARG(complaint.size ? complaint : adb_reason(&device->adb)));
	device_script(device, "atrace --async_stop -o /dev/null");
	return false;
}

static bool uses_perfetto(const struct system_trace *trace)
{
	return trace->device->sdk >= ANDROID_12;
}

struct system_trace system_trace_start(struct device *device)
{
	struct system_trace trace = { .device = device };
	bool is_perfetto = uses_perfetto(&trace);
	trace.file = is_perfetto ? PERFETTO_FILE : TRACE_FILE;
	snprintf(trace.path, sizeof(trace.path),
		 is_perfetto ? PERFETTO_FOLDER "%s.pftrace" : DEVICE_FOLDER "%s.atrace",
		 device->name);
	trace.is_running = is_perfetto ? start_perfetto(&trace) : start_atrace(&trace);
	return trace;
}

void system_trace_stop(struct system_trace *trace)
{
	if (!trace->is_running)
		return;
	trace->is_running = false;
	bool is_perfetto = uses_perfetto(trace);
	trace->is_whole = is_perfetto ? stop_perfetto(trace)
				      : device_script(trace->device, "atrace --async_stop -z -o %s",
						      trace->path);
	if (!trace->is_whole)
		warning("%s gave no trace, " WITHOUT_TRACE
			": %.*s; if it still runs, stop it with `adb shell %s`",
			is_perfetto ? "Perfetto" : "atrace",
			TEXT_ARG(adb_reason(&trace->device->adb)),
			is_perfetto ? "killall perfetto" : "atrace --async_stop -o /dev/null");
}
