#include "record/tracefs.h"

#include <errno.h>

#include "os/lines.h"
#include "os/path.h"
#include "trace/clocks.h"

/* From the list of mounts, since a mere look into debugfs would mount it there. */
static char *find_root(void)
{
	const char *given = getenv("TRACEFS_PATH"); /* perf obeys it too */
	if (given)
		return text_copy(text_of(given));
	if (!file_is_readable("/proc/mounts"))
		return NULL;
	char *root = NULL;
	struct input *mounts = input_open("/proc/mounts");
	for (struct text line; !root && input_read_line(mounts, &line);) {
		text_take_word(&line);
		struct text place = text_take_word(&line);
		if (text_is(text_take_word(&line), "tracefs"))
			root = text_copy(place);
	}
	input_close(mounts);
	return root;
}

static int open_entry(const struct tracefs *tracefs, const char *name)
{
	char *path = path_join(tracefs->root, name);
	int fd = file_open_regular(path);
	int error = errno;
	free(path);
	errno = error;
	return fd;
}

/* Its first line; empty when it cannot be read. */
static struct text read_setting(const struct tracefs *tracefs, const char *name,
				char (*storage)[256])
{
	int fd = open_entry(tracefs, name);
	if (fd < 0)
		return TEXT("");
	int64_t size = file_read(fd, *storage, sizeof(*storage));
	file_close(fd);
	struct text content = { *storage, (size_t)MAX(size, 0) };
	return text_trim(text_take_until(&content, '\n'));
}

/* "local [mono] boot" */
static bool choose_clock(struct tracefs *tracefs, struct text clocks)
{
	text_take_until(&clocks, '[');
	enum trace_clock clock = trace_clock_named(text_take_until(&clocks, ']'));
	if (clock == TRACE_CLOCK_LOCAL)
		tracefs->clock_id = NULL;
	else if (clock == TRACE_CLOCK_MONOTONIC_RAW)
		tracefs->clock_id = "monotonic_raw";
	return clock == TRACE_CLOCK_LOCAL || clock == TRACE_CLOCK_MONOTONIC ||
	       clock == TRACE_CLOCK_MONOTONIC_RAW;
}

/* NULL when they can be recorded. */
static const char *obstacle_to_markers(struct tracefs *tracefs)
{
	char storage[256];
	struct text is_on = read_setting(tracefs, "tracing_on", &storage);
	if (!is_on.size)
		return "its files may not be read; run as root, or join the group that owns them";
	if (!text_is(is_on, "1"))
		return "tracing is off; as root, write 1 to its tracing_on";
	if (!text_is(read_setting(tracefs, "current_tracer", &storage), "nop") ||
	    !text_is(read_setting(tracefs, "events/enable", &storage), "0"))
		return "another tracer is using it; stop that, or give its trace to sp-decode";
	if (!choose_clock(tracefs, read_setting(tracefs, "trace_clock", &storage)))
		return "perf cannot use its clock; as root, write mono to its trace_clock";
	return NULL;
}

struct tracefs tracefs_survey(void)
{
	struct tracefs tracefs = { .root = find_root(), .clock_id = "monotonic", .pipe = -1 };
	char *events = tracefs.root ? path_join(tracefs.root, "events") : NULL;
	bool is_usable = events && file_status(events).kind == FILE_IS_DIRECTORY;
	bool is_denied = events && !is_usable && errno == EACCES;
	free(events);
	if (is_denied)
		warning("%s may not be read, so wakers and markers are left out; run as root, or "
			"join the group that owns it",
			tracefs.root);
	else if (!is_usable)
		warning("tracefs is not mounted, so wakers and markers are left out; as root, run "
			"`mount -t tracefs nodev /sys/kernel/tracing`");
	if (!is_usable) {
		tracefs_release(&tracefs);
		return tracefs;
	}
	const char *obstacle = obstacle_to_markers(&tracefs);
	if (obstacle)
		warning("markers are left out, because of %s: %s", tracefs.root, obstacle);
	tracefs.has_markers = !obstacle;
	return tracefs;
}

char *tracefs_pipe_path(const struct tracefs *tracefs)
{
	return path_join(tracefs->root, "trace_pipe");
}

/* It is bounded, or a flood of markers would keep us from ever stopping. */
void tracefs_copy(struct tracefs *tracefs)
{
	enum { MOST_READS = 1024 };
	char bytes[16 << 10];
	for (int i = 0; i < MOST_READS && tracefs->pipe >= 0; i++) {
		int64_t size = file_read(tracefs->pipe, bytes, sizeof(bytes));
		if (size <= 0)
			return;
		if (!tracefs->markers)
			continue;
		output_add(tracefs->markers, (struct text){ bytes, (size_t)size });
		tracefs->marker_bytes += (uint64_t)size;
	}
}

void tracefs_start(struct tracefs *tracefs, const char *path)
{
	if (!tracefs->has_markers)
		return;
	tracefs->pipe = open_entry(tracefs, "trace_pipe");
	if (tracefs->pipe < 0) {
		warning("markers are left out, because %s/trace_pipe cannot be read: %s; run as "
			"root, and stop any other reader",
			tracefs->root, strerror(errno));
		return;
	}
	tracefs_copy(tracefs); /* drops those of earlier programs */
	tracefs->markers = output_open(path);
	output_add(tracefs->markers, TEXT("# tracer: nop\n"));
}

bool tracefs_stop(struct tracefs *tracefs)
{
	if (tracefs->pipe < 0)
		return false;
	tracefs_copy(tracefs);
	file_close(tracefs->pipe);
	output_close(tracefs->markers);
	return tracefs->marker_bytes;
}

void tracefs_release(struct tracefs *tracefs)
{
	free(tracefs->root);
	tracefs->root = NULL;
}
