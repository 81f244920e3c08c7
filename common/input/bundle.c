#include "input/bundle.h"

#include "os/lines.h"
#include "os/path.h"

#define FILE_KEYS "recording trace markers"

static bool has_file(const char *directory, const char *name)
{
	char *path = path_join(directory, name);
	bool exists = file_is_regular(path);
	free(path);
	return exists;
}

bool is_bundle(const char *directory)
{
	return has_file(directory, BUNDLE_INDEX);
}

static void write_entry(struct output *output, const char *key, const char *value)
{
	if (value)
		output_printf(output, "%s: %s\n", key, value);
}

void bundle_write(const struct bundle *bundle, const char *directory)
{
	char *path = path_join(directory, BUNDLE_INDEX);
	struct output *output = output_open(path);
	output_add(output, TEXT("# Give this directory to sp-decode.\n"));
	write_entry(output, "recording", bundle->recording);
	write_entry(output, "sched", bundle->sched ? "true" : NULL);
	write_entry(output, "trace", bundle->trace);
	write_entry(output, "markers", bundle->markers);
	for (size_t i = 0; i < bundle->symdirs.count; i++)
		write_entry(output, "symdir", bundle->symdirs.items[i]);
	output_close(output);
	free(path);
}

static void take_symdir(struct bundle *bundle, const struct input *input, char *path)
{
	if (file_status(path).kind != FILE_IS_MISSING) {
		ARRAY_PUSH(bundle->symdirs, path);
		return;
	}
	warning("%s: the binaries are no longer in %s; pass --symdir with their new place",
		input->name, path);
	free(path);
}

static void take_entry(struct bundle *bundle, const char *directory, const struct input *input,
		       struct text line)
{
	struct text key = text_trim(text_take_until(&line, ':')), value = text_trim(line);
	if (text_is(key, "sched") && text_is_among(value, "true false")) {
		bundle->sched = text_is(value, "true");
		return;
	}
	if (!value.size || !text_is_among(key, FILE_KEYS " symdir"))
		input_fail(input, "expected recording:, trace:, markers: or symdir: and a path, or "
				  "sched: true");
	char *name = text_copy(value);
	char *path = path_join(directory, name);
	free(name);
	if (text_is(key, "symdir")) {
		take_symdir(bundle, input, path);
		return;
	}
	char **slot = text_is(key, "recording") ? &bundle->recording
		      : text_is(key, "trace")	? &bundle->trace
						: &bundle->markers;
	if (*slot)
		input_fail(input, "there is already a %.*s: line", TEXT_ARG(key));
	*slot = path;
}

bool bundle_lists(const char *directory, const char *name)
{
	if (!is_bundle(directory))
		return false;
	char *path = path_join(directory, BUNDLE_INDEX);
	struct input *input = input_open(path);
	bool is_listed = false;
	for (struct text line; input_read_line(input, &line);)
		is_listed |= text_is_among(text_trim(text_take_until(&line, ':')), FILE_KEYS) &&
			     text_is(text_trim(line), name);
	input_close(input);
	free(path);
	return is_listed;
}

static _Noreturn void refuse_directory(const char *directory)
{
	if (has_file(directory, "data") && has_file(directory, "data.0"))
		fail("%s is a directory written by `perf record --threads`; join its parts with "
		     "`perf inject -i %s -o - | sp-decode`",
		     directory, directory);
	fail("%s is a directory, and not one from sp-record, which has a file " BUNDLE_INDEX
	     "; name the recording in it",
	     directory);
}

struct bundle bundle_read(const char *directory)
{
	if (!is_bundle(directory))
		refuse_directory(directory);
	struct bundle bundle = { 0 };
	char *path = path_join(directory, BUNDLE_INDEX);
	struct input *input = input_open(path);
	for (struct text line; input_read_line(input, &line);)
		if (line.size && !text_starts_with(text_trim(line), "#"))
			take_entry(&bundle, directory, input, line);
	if (!bundle.recording)
		fail("%s names no recording; add a line such as `recording: perf.data`", path);
	input_close(input);
	free(path);
	return bundle;
}

void bundle_release(struct bundle *bundle)
{
	free(bundle->recording);
	free(bundle->trace);
	free(bundle->markers);
	for (size_t i = 0; i < bundle->symdirs.count; i++)
		free(bundle->symdirs.items[i]);
	free(bundle->symdirs.items);
}
