#include "record/android/device.h"

#include <stdio.h>

#include "base/number.h"
#include "os/signals.h"

bool device_run(struct device *device, struct command_line *command)
{
	struct buffer script = { 0 };
	command_quote(command, &script);
	bool succeeded = adb_shell(&device->adb, buffer_string(&script));
	buffer_release(&script);
	command_release(command);
	return succeeded;
}

bool device_script(struct device *device, const char *format, ...)
{
	struct buffer script = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&script, format, arguments);
	va_end(arguments);
	bool succeeded = adb_shell(&device->adb, buffer_string(&script));
	buffer_release(&script);
	return succeeded;
}

bool device_said(const struct device *device, const char *words)
{
	return text_find(buffer_text(&device->adb.errors), words) ||
	       text_find(buffer_text(&device->adb.output), words);
}

static struct text answer(const struct device *device)
{
	return last_line(buffer_text(&device->adb.output));
}

/* Files that an earlier run could not fetch may be the only copy, so this run takes other names. */
static void choose_name(struct device *device)
{
	device_script(device, "ls " DEVICE_FOLDER "sp-record* " PERFETTO_FOLDER
			      "sp-record* 2>/dev/null; true");
	struct text left = buffer_text(&device->adb.output);
	snprintf(device->name, sizeof(device->name), "sp-record");
	for (unsigned number = 2;; number++) {
		char start[sizeof(device->name) + 2];
		snprintf(start, sizeof(start), "/%s.", device->name);
		if (!text_find(left, start))
			break;
		snprintf(device->name, sizeof(device->name), "sp-record-%u", number);
	}
	if (text_find(left, "/sp-record"))
		note("the device still has files of an earlier run, such as %.*s; fetch them with "
		     "`adb pull`, or remove them",
		     TEXT_ARG(answer(device)));
}

struct device device_open(struct session *session)
{
	struct device device = { .adb = adb_open(session),
				 .request = session->request,
				 .sdk = ANDROID_14,
				 .name = "sp-record" };
	stop_requests_collect();
	if (session->script)
		return device;
	if (!device_script(&device, "cd " DEVICE_FOLDER " && id -u"))
		fail("cannot use the device's " DEVICE_FOLDER ": %.*s",
		     TEXT_ARG(adb_reason(&device.adb)));
	device.is_root = text_is(answer(&device), "0");
	if (!device_script(&device, "getprop ro.build.version.sdk") ||
	    !parse_decimal(answer(&device), &device.sdk))
		device.sdk = 0;
	choose_name(&device);
	return device;
}

/* Before Android 8, ps lists every process, and takes -A for a name. */
bool add_app_processes(struct device *device, struct buffer *names)
{
	const char *app = device->request->app;
	bool is_running = false;
	device_script(device,
		      "if ps -A | grep -q init; then ps -A; else ps; fi 2>/dev/null | grep -F %s",
		      app);
	for (struct text rest = buffer_text(&device->adb.output); rest.size;) {
		struct text line = text_take_until(&rest, '\n'), name = { 0 };
		for (struct text word; (word = text_take_word(&line)).size;)
			name = word;
		struct text suffix = name;
		if (!text_take_prefix(&suffix, app) || (suffix.size && suffix.at[0] != ':'))
			continue;
		is_running = true;
		if (suffix.size)
			buffer_printf(names, ",%.*s", TEXT_ARG(name));
	}
	return is_running;
}
