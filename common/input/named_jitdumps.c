#include "input/named_jitdumps.h"

#include "input/format.h"
#include "os/file.h"

enum { MAGIC_SIZE = 8 };

static void read_whole(struct jitdump *content, struct input *input)
{
	jitdump_read(content, input);
	if (content->cut_at && !input->allow_truncated)
		fail("%s: byte %" PRIu64 ": the last record is cut short; copy it again once the "
		     "program has exited, or pass --allow-truncated",
		     input->name, content->cut_at);
	if (content->cut_at)
		warning("%s: byte %" PRIu64 ": the last record is cut short, so later code has no "
			"name or an older one",
			input->name, content->cut_at);
}

static bool take_if_jitdump(struct named_jitdumps *dumps, const char *path, bool allow_truncated)
{
	if (strcmp(path, "-") == 0 || !file_is_regular(path))
		return false;
	struct input *input = input_open(path);
	bool is_jitdump = starts_as_jitdump(input_peek(input, MAGIC_SIZE));
	if (is_jitdump) {
		struct named_jitdump dump = { .path = path };
		input->allow_truncated = allow_truncated;
		read_whole(&dump.content, input);
		const struct named_jitdump *twin = named_jitdumps_find(dumps, dump.content.pid);
		if (twin)
			fail("%s and %s are both of process %" PRId32 "; decode each with its own "
			     "recording",
			     twin->path, path, dump.content.pid);
		ARRAY_PUSH(dumps->list, dump);
	}
	input_close(input);
	return is_jitdump;
}

static _Noreturn void fail_without_recording(const char *name)
{
	fail("%s is a jitdump, which names code but holds no samples; name it as a file beside its "
	     "recording: sp-decode perf.data jit-PID.dump",
	     name);
}

void named_jitdumps_take(struct named_jitdumps *dumps, struct arguments *files,
			 bool allow_truncated)
{
	size_t kept = 0;
	for (size_t i = 0; files->count > 1 && i < files->count; i++)
		if (!take_if_jitdump(dumps, files->items[i], allow_truncated))
			files->items[kept++] = files->items[i];
	if (!dumps->list.count)
		return;
	if (!kept)
		fail_without_recording(dumps->list.items[0].path);
	files->count = kept;
}

struct named_jitdump *named_jitdumps_find(struct named_jitdumps *dumps, int32_t pid)
{
	for (size_t i = 0; dumps && i < dumps->list.count; i++)
		if (dumps->list.items[i].content.pid == pid)
			return &dumps->list.items[i];
	return NULL;
}

void named_jitdumps_finish(struct named_jitdumps *dumps)
{
	for (size_t i = 0; i < dumps->list.count; i++) {
		struct named_jitdump *dump = &dumps->list.items[i];
		if (!dump->was_used)
			warning("%s named no frame: no perf.data here has a sample in the code of "
				"its process, %" PRId32,
				dump->path, dump->content.pid);
		jitdump_release(&dump->content);
	}
	free(dumps->list.items);
	*dumps = (struct named_jitdumps){ 0 };
}

/* For one that comes alone or through a pipe. Damage is the more useful thing to tell. */
static void refuse_jitdump(struct input *input, const struct decode_options *options,
			   struct sink *sink)
{
	(void)options;
	(void)sink;
	struct jitdump content = { 0 };
	read_whole(&content, input);
	fail_without_recording(input->name);
}

const struct format jitdump_format = {
	.name = "jitdump",
	.is_binary = true,
	.recognise = starts_as_jitdump,
	.read = refuse_jitdump,
};
