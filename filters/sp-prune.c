#include "edit/pruner.h"
#include "stream/filter.h"

static ARRAY(struct prune_request) requests;

static void request(enum prune_action action, const char *option, const char *pattern)
{
	ARRAY_PUSH(requests, (struct prune_request){ action, option, pattern });
}

static void hide(const char *pattern)
{
	request(PRUNE_HIDE, "--hide", pattern);
}

static void show(const char *pattern)
{
	request(PRUNE_SHOW, "--show", pattern);
}

static void root_at(const char *pattern)
{
	request(PRUNE_ROOT_AT, "--root-at", pattern);
}

static void leaf_at(const char *pattern)
{
	request(PRUNE_LEAF_AT, "--leaf-at", pattern);
}

static void collapse(const char *pattern)
{
	request(PRUNE_COLLAPSE, "--collapse", pattern);
}

static void shorten(const char *nothing)
{
	(void)nothing;
	request(PRUNE_SHORT, "--short", NULL);
}

static const struct option_spec options[] = {
	{ 0, "hide", "PATTERN", "remove matching frames", .call = hide },
	{ 0, "show", "PATTERN", "remove all other frames", .call = show },
	{ 0, "root-at", "PATTERN", "remove the callers of the outermost match", .call = root_at },
	{ 0, "leaf-at", "PATTERN", "remove what the innermost match calls", .call = leaf_at },
	{ 0, "collapse", "PATTERN", "make a run of matches in one file one frame, named after it",
	  .call = collapse },
	{ 0, "short", NULL, "drop parameter lists and clone suffixes from names", .call = shorten },
	{ 0 },
};

static const struct command command = {
	.name = "sp-prune",
	.operands = "[FILE]...",
	.summary = "Edit stacks, in the order of the options, and keep all weight.",
	.example = "sp-decode perf.data | sp-prune --hide mode=kernel --collapse file~libGLES | "
		   "sp-aggregate",
	.tables = { options, stream_encoding_options, stream_io_options },
};

int main(int argc, char **argv)
{
	struct filter *filter = filter_open(options_parse(&command, argc, argv));
	struct pruner *pruner = pruner_create(filter->reader, requests.items, requests.count);
	for (struct sample sample; filter_next_sample(filter, &sample);) {
		prune(pruner, &sample);
		filter_write_sample(filter, &sample);
	}
	pruner_finish(pruner);
	filter_close(filter);
	return 0;
}
