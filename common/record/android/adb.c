#include "record/android/adb.h"

#include "os/clock.h"
#include "os/signals.h"

static void take_result(struct adb *adb, struct child *child)
{
	if (child->start_error)
		fail("cannot run adb: %s; install Android's platform tools, and put them on PATH",
		     strerror(child->start_error));
	adb->output.size = adb->errors.size = 0;
	add_child_output(&adb->output, child);
	add_child_errors(&adb->errors, child);
	adb->status = child->status;
	child_release(child);
}

struct text adb_reason(const struct adb *adb)
{
	return last_line(buffer_text(adb->errors.size ? &adb->errors : &adb->output));
}

static void require_ready(struct text serial, struct text state)
{
	if (text_is(state, "device"))
		return;
	const char *remedy = "restart it into Android, or connect it again";
	if (text_is_among(state, "unauthorized authorizing"))
		remedy = "unlock it, and allow USB debugging from this computer";
	else if (text_starts_with(state, "no permissions"))
		remedy = "install udev rules for Android devices, and join the group plugdev";
	fail("the device %.*s is not ready (%.*s); %s", TEXT_ARG(serial), TEXT_BRIEF(state),
	     remedy);
}

/* Each device is a line "SERIAL<tab>STATE". */
static char *choose_device(struct text list, const char *wanted)
{
	struct buffer names = { 0 };
	struct text serial = { 0 }, state = { 0 };
	size_t matches = 0;
	while (list.size) {
		struct text line = text_trim(text_take_until(&list, '\n'));
		struct text name = text_take_until(&line, '\t');
		if (!line.size)
			continue;
		buffer_printf(&names, "%s%.*s", names.size ? ", " : "", TEXT_ARG(name));
		if (!wanted || text_is(name, wanted)) {
			serial = name;
			state = line;
			matches++;
		}
	}
	if (!names.size)
		fail("adb finds no device; connect one, and turn on USB debugging in its developer "
		     "options");
	if (!matches)
		fail("there is no device %s; pass --serial with one of: %s", wanted,
		     buffer_string(&names));
	if (matches > 1)
		fail("there are %zu devices; pass --serial with one of: %s", matches,
		     buffer_string(&names));
	buffer_release(&names);
	require_ready(serial, state);
	return text_copy(serial);
}

struct adb adb_open(struct session *session)
{
	struct adb adb = { .session = session };
	const char *wanted = session->request->serial;
	if (!wanted)
		wanted = getenv("ANDROID_SERIAL");
	if (wanted && !*wanted)
		wanted = NULL;
	if (session->script) {
		adb.serial = wanted ? text_copy(text_of(wanted)) : NULL;
		return adb;
	}
	/* Not shielded, since it may start adb's server, which would keep the blocked signals. */
	struct child child = child_run((const char *[]){ "adb", "devices", NULL });
	take_result(&adb, &child);
	if (adb.status)
		fail("adb cannot list the devices: %.*s", TEXT_ARG(adb_reason(&adb)));
	adb.serial = choose_device(buffer_text(&adb.output), wanted);
	return adb;
}

void adb_close(struct adb *adb)
{
	free(adb->serial);
	buffer_release(&adb->output);
	buffer_release(&adb->errors);
}

static struct command_line adb_command(const struct adb *adb, const char *verb, const char *first,
				       const char *second)
{
	struct command_line command = { 0 };
	command_add(&command, "adb");
	if (adb->serial) {
		command_add(&command, "-s");
		command_add(&command, "%s", adb->serial);
	}
	command_add(&command, "%s", verb);
	command_add(&command, "%s", first);
	if (second)
		command_add(&command, "%s", second);
	return command;
}

static struct child start(struct command_line command)
{
	struct child child = child_start_shielded(command_argv(&command));
	command_release(&command);
	return child;
}

bool adb_has_ended(struct adb *adb, struct child *child)
{
	enum { POLL_NS = 10000000 };
	if (child_has_ended(child)) {
		take_result(adb, child);
		return true;
	}
	if (stop_was_requested() && adb->requests++)
		child_kill(child);
	clock_sleep(POLL_NS);
	return false;
}

static bool run(struct adb *adb, struct command_line command)
{
	if (adb->session->script) {
		session_show(adb->session, &command);
		command_release(&command);
		return true;
	}
	struct child child = start(command);
	while (!adb_has_ended(adb, &child))
		continue;
	return !adb->status;
}

bool adb_shell(struct adb *adb, const char *script)
{
	return run(adb, adb_command(adb, "shell", script, NULL));
}

bool adb_pull(struct adb *adb, const char *remote, const char *local)
{
	return run(adb, adb_command(adb, "pull", remote, local));
}

struct child adb_start_shell(struct adb *adb, const char *script)
{
	return start(adb_command(adb, "shell", script, NULL));
}
