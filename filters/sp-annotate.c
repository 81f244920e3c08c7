#include <sys/stat.h>

#include "report/listing/annotate.h"
#include "stream/filter.h"

enum { FORMAT_TABLE, FORMAT_TSV, TABLE_TOP = 10 };

static struct annotate_options settings;
static struct {
	const char *pattern, *context;
	int format;
} typed;

static const struct option_spec options[] = {
	{ 'e', "pattern", "PATTERN", "list only the functions that match", .text = &typed.pattern },
	{ 0, "top", "N", "list the N busiest functions (default: 10, or all as TSV)",
	  .count = &settings.top },
	{ 'C', "context", "N", "fold what lies more than N rows from a hit",
	  .text = &typed.context },
	{ 0, "source", NULL, "list source lines instead of instructions",
	  .flag = &settings.source },
	{ 0, "source-dir", "DIR", "look for source files under DIR",
	  .list = &settings.source_directories },
	{ 0, "format", "table|tsv", "the output format", .choice = &typed.format },
	{ 0, "objdump", "PROGRAM", "the disassembler (default: llvm-objdump, or else objdump)",
	  .text = &settings.objdump },
	{ 0 },
};

static const struct command command = {
	.name = "sp-annotate",
	.operands = "[FILE]...",
	.summary = "List the hottest functions or shaders, instruction by instruction.",
	.example = "sp-decode perf.data | sp-annotate --symdir symbols --top 3 -C 4",
	.tables = { options, locator_options, stream_io_options },
};

static void complete_settings(void)
{
	settings.tsv = typed.format == FORMAT_TSV;
	if (!settings.top)
		settings.top = settings.tsv ? UINT64_MAX : TABLE_TOP;
	settings.context = NO_CONTEXT;
	if (typed.context && !parse_decimal(text_of(typed.context), &settings.context))
		fail("--context: \"%s\" is not a whole number", typed.context);
	for (size_t i = 0; i < settings.source_directories.count; i++) {
		const char *path = settings.source_directories.items[i];
		struct stat status;
		if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
			fail("--source-dir: %s is not a directory", path);
	}
}

int main(int argc, char **argv)
{
	struct arguments files = options_parse(&command, argc, argv);
	complete_settings();
	struct filter *filter = filter_open_report(files);
	struct pattern *pattern =
		typed.pattern ? pattern_compile(filter->reader, text_of(typed.pattern), "-e")
			      : NULL;
	struct locator *locator = locator_create(&locator_settings, filter->dictionary);
	struct hit_table table = { 0 };
	hit_table_read(&table, filter->reader, locator, pattern);
	if (pattern) {
		pattern_check_fields(pattern);
		if (!table.hits.count)
			warning("-e: no sample's leaf matches \"%s\"; sp-prune --leaf-at lists a "
				"caller's calls",
				typed.pattern);
		pattern_destroy(pattern);
	}
	annotate(filter->output, &table, &settings);
	locator_warn(locator);
	hit_table_release(&table);
	locator_destroy(locator);
	filter_close(filter);
	return EXIT_SUCCESS;
}
