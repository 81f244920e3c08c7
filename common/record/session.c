#include "record/session.h"

#include <errno.h>

#include "os/directory.h"
#include "os/path.h"

char *session_path(const struct session *session, const char *name)
{
	return path_join(session->directory, name);
}

static const char *const own_files[] = { BUNDLE_INDEX, RECORDING_FILE, TRACE_FILE, MARKERS_FILE };

void session_clear(const struct session *session)
{
	for (size_t i = 0; i < COUNT_OF(own_files); i++) {
		char *path = session_path(session, own_files[i]);
		if (!file_remove(path) && errno != ENOENT)
			fail("cannot replace %s: %s; name another directory with -o", path,
			     strerror(errno));
		free(path);
	}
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

/* Only files that an earlier run wrote may be replaced. */
static void refuse_to_overwrite(const struct session *session)
{
	if (is_bundle(session->directory))
		return;
	for (size_t i = 0; i < COUNT_OF(own_files); i++) {
		char *path = session_path(session, own_files[i]);
		if (file_status(path).kind != FILE_IS_MISSING)
			fail("%s is not from a finished sp-record, and would be replaced; remove "
			     "it, or name another directory with -o",
			     path);
		free(path);
	}
}

/* It succeeds only while the directory is empty. */
static void remove_unused_directory(void *session)
{
	directory_remove(((const struct session *)session)->directory);
}

static void open_directory(struct session *session)
{
	enum file_type kind = file_status(session->directory).kind;
	if (kind == FILE_IS_DIRECTORY) {
		refuse_to_overwrite(session);
		return;
	}
	if (kind != FILE_IS_MISSING)
		fail("%s is a file; -o takes a directory", session->directory);
	if (!directory_create(session->directory))
		fail("cannot create %s: %s", session->directory, strerror(errno));
	diagnostics_swap_last_act((struct last_act){ remove_unused_directory, session });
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

static void finish_directory(struct session *session)
{
	struct command_line decode = { 0 };
	struct buffer shown = { 0 };
	bundle_write(&session->bundle, session->directory);
	command_add(&decode, "sp-decode");
	command_add(&decode, "%s", session->directory);
	command_quote(&decode, &shown);
	note("recorded; read it with: %s", buffer_string(&shown));
	buffer_release(&shown);
	command_release(&decode);
}

int record_session(const struct record_request *request)
{
	/* No recorder may take a path for an option. */
	struct session session = { .request = request,
				   .directory = path_join(*request->directory == '-' ? "." : "",
							  request->directory) };
	note_symdirs(&session);
	if (request->dry_run)
		session.script = output_open(NULL);
	else
		open_directory(&session);
	if (request->app)
		record_on_android(&session);
	else
		record_on_linux(&session);
	diagnostics_swap_last_act((struct last_act){ 0 });
	if (session.script)
		output_close(session.script);
	else
		finish_directory(&session);
	bundle_release(&session.bundle);
	free(session.directory);
	return session.status;
}
