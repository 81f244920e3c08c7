#include "record/session.h"

#include <errno.h>
#include <stdio.h>

#include "os/directory.h"
#include "os/path.h"
#include "os/signals.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static const char *const own_files[] = { RECORDING_FILE, TRACE_FILE, PERFETTO_FILE, MARKERS_FILE };

char *session_path(const struct session *session, const char *name)
{
	return path_join(session->unfinished ? session->unfinished : session->directory, name);
}

void session_show(const struct session *session, const struct command_line *command)
{
	command_quote(command, &session->script->buffer);
	output_add(session->script, TEXT("\n"));
}

static void add_start_of(struct buffer *out, int fd)
{
	enum { MOST = 64 << 10 };
	int64_t size = file_read_at(fd, buffer_reserve(out, MOST), MOST, 0);
	out->size += (size_t)MAX(size, 0);
}

void add_child_output(struct buffer *out, const struct child *child)
{
	add_start_of(out, child->output_fd);
}

void add_child_errors(struct buffer *out, const struct child *child)
{
	add_start_of(out, child->errors_fd);
}

struct text last_line(struct text text)
{
	struct text last = TEXT("it gave no reason");
	while (text.size) {
		struct text line = text_trim(text_take_until(&text, '\n'));
		last = line.size ? line : last;
	}
	return last;
}

/* Only files that an earlier run listed may be replaced. */
static void refuse_to_overwrite(const char *directory, const char *name)
{
	char *path = path_join(directory, name);
	if (file_status(path).kind != FILE_IS_MISSING && !bundle_lists(directory, name))
		fail("%s is not from a finished sp-record, and would be replaced; remove it, or "
		     "name another directory with -o",
		     path);
	free(path);
}

/* After a failure. A file that holds something stays, for the message may have named it. */
static void remove_unused_folders(void *argument)
{
	const struct session *session = argument;
	if (session->unfinished) {
		char *index = session_path(session, BUNDLE_INDEX);
		char *recording = session_path(session, RECORDING_FILE);
		if (!file_status(recording).size) {
			file_remove(recording);
			file_remove(index);
		}
		free(recording);
		free(index);
		directory_remove(session->unfinished);
	}
	if (session->made_directory)
		directory_remove(session->directory);
}

static char *create_unfinished_folder(const char *directory)
{
	for (unsigned number = 1;; number++) {
		char name[32];
		snprintf(name, sizeof(name), "unfinished-%u", number);
		char *path = path_join(directory, name);
		if (directory_create(path))
			return path;
		if (errno != EEXIST)
			fail("cannot write in %s: %s; name another directory with -o", directory,
			     strerror(errno));
		free(path);
	}
}

static void open_directory(struct session *session)
{
	enum file_type kind = file_status(session->directory).kind;
	if (kind != FILE_IS_MISSING && kind != FILE_IS_DIRECTORY)
		fail("%s is a file; -o takes a directory", session->directory);
	refuse_to_overwrite(session->directory, RECORDING_FILE);
	refuse_to_overwrite(session->directory, session->request->app ? TRACE_FILE : MARKERS_FILE);
	if (session->request->app)
		refuse_to_overwrite(session->directory, PERFETTO_FILE);
	session->made_directory = kind == FILE_IS_MISSING;
	if (session->made_directory && !directory_create(session->directory))
		fail("cannot create %s: %s; name another directory with -o", session->directory,
		     strerror(errno));
	diagnostics_swap_last_act((struct last_act){ remove_unused_folders, session });
	session->unfinished = create_unfinished_folder(session->directory);
	file_make_private(session->unfinished);
}

static void note_symdirs(struct session *session)
{
	struct arguments symdirs = session->request->symdirs;
	for (size_t i = 0; i < symdirs.count; i++) {
		char *path = path_absolute(symdirs.items[i]);
		ARRAY_PUSH(session->bundle.symdirs, path);
		if (!*symdirs.items[i] || file_status(path).kind == FILE_IS_MISSING)
			fail("--symdir %s: no such file or directory", symdirs.items[i]);
		if (strchr(path, '\n') || is_blank(path[strlen(path) - 1]))
			fail("--symdir %s: a path with a line break or a final blank cannot be "
			     "noted; pass it to sp-decode instead",
			     symdirs.items[i]);
	}
}

/* Puts the new file of this name in place, or removes the earlier recording's. */
static void replace_file(const struct session *session, const char *name)
{
	char *from = session_path(session, name), *to = path_join(session->directory, name);
	file_make_private(from);
	if (file_is_regular(from) && !file_rename(from, to))
		fail("cannot replace %s: %s; the new recording is in %s", to, strerror(errno),
		     session->unfinished);
	free(from);
	free(to);
}

static void remove_if_stale(const struct session *session, const char *name)
{
	char *new = session_path(session, name), *old = path_join(session->directory, name);
	if (!file_is_regular(new) && bundle_lists(session->directory, name))
		file_remove(old);
	free(new);
	free(old);
}

static void replace_recording(const struct session *session)
{
	for (size_t i = 0; i < COUNT_OF(own_files); i++) {
		remove_if_stale(session, own_files[i]);
		replace_file(session, own_files[i]);
	}
	replace_file(session, BUNDLE_INDEX);
	directory_remove(session->unfinished);
}

static void finish_directory(struct session *session)
{
	char *index = session_path(session, BUNDLE_INDEX);
	if (!file_is_regular(index))
		bundle_write(&session->bundle, session->unfinished);
	free(index);
	if (session->is_cut_short && is_bundle(session->directory))
		fail("the earlier recording in %s is kept, and what there is of the new one is in "
		     "%s",
		     session->directory, session->unfinished);
	replace_recording(session);

	struct command_line why = { 0 };
	struct buffer shown = { 0 };
	command_add(&why, "sp-why");
	command_add(&why, "%s", session->directory);
	command_quote(&why, &shown);
	note("recorded; read it with: %s", buffer_string(&shown));
	buffer_release(&shown);
	command_release(&why);
}

/* simpleperf hands the package's name to a shell of its own, so quoting it would not do. */
static void check_app(const struct record_request *request)
{
	const char *app = request->app, *categories = request->categories;
	if (!*app || app[strspn(app, NAME_BYTES ".")])
		fail("--app: '%s' is not a package's name, such as com.example.game; `adb shell pm "
		     "list packages` lists them",
		     app);
	if (categories && categories[strspn(categories, NAME_BYTES ",")])
		fail("--categories: '%s' is not a list such as gfx,view,input", categories);
	if (!request->duration)
		fail("--app needs --duration, such as --duration 10s");
}

void record_request_check(struct record_request *request)
{
	int targets = (request->command.count > 0) + (request->pid > 0) + (request->app != NULL);
	if (targets != 1)
		fail("name %s to record: -- COMMAND, --pid PID or --app PACKAGE",
		     targets ? "only one thing" : "what");
	if (request->app)
		check_app(request);
	else if (request->serial || request->categories)
		fail("--serial and --categories are for Android, and need --app PACKAGE");
	if (!request->directory)
		request->directory = "recording";
	if (!*request->directory || !strcmp(request->directory, "-"))
		fail("-o takes a directory; a recording cannot go to standard output");
}

static void run_recorder(struct session *session)
{
	if (session->request->app)
		record_on_android(session);
	else
		record_on_linux(session);
}

int record_session(struct record_request *request)
{
	record_request_check(request);
	/* No recorder may take a path for an option. */
	struct session session = { .request = request,
				   .directory = path_join(*request->directory == '-' ? "." : "",
							  request->directory) };
	note_symdirs(&session);
	if (request->dry_run) {
		session.script = output_open(NULL);
		run_recorder(&session);
		output_close(session.script);
	} else {
		struct last_act former = diagnostics_swap_last_act((struct last_act){ 0 });
		closed_pipes_survive();
		open_directory(&session);
		run_recorder(&session);
		finish_directory(&session);
		closed_pipes_obey();
		diagnostics_swap_last_act(former);
	}
	bundle_release(&session.bundle);
	free(session.unfinished);
	free(session.directory);
	return session.status;
}
