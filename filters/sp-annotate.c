#include "output/listing/annotate.h"
#include "stream/stage.h"

enum { FORMAT_TABLE, FORMAT_TSV, TABLE_TOP = 10 };

struct annotate {
	struct stage stage;
	struct annotate_options settings;
	struct locator_settings locating;
	const char *typed_pattern, *typed_context;
	int format;

	struct pattern *pattern;
	struct locator *locator;
	struct hit_table table;
	struct collector *collector;
};

static const struct option_spec options[] = {
	{ 'e', "pattern", "PATTERN", "list only the functions that match",
	  INTO(struct annotate, typed_pattern) },
	{ 'n', "top", "N", "list the N busiest functions (default: 10, or all as TSV)",
	  INTO(struct annotate, settings.top) },
	{ 'C', "context", "N", "fold what lies more than N rows from a hit",
	  INTO(struct annotate, typed_context) },
	{ 0, "source", NULL, "list source lines instead of instructions",
	  INTO(struct annotate, settings.source) },
	{ 0, "source-dir", "DIR", "look for source files under DIR",
	  INTO(struct annotate, settings.source_directories) },
	{ 'f', "format", "table|tsv", "the output format", INTO(struct annotate, format) },
	{ 0, "objdump", "PROGRAM", "the disassembler (default: llvm-objdump, or else objdump)",
	  INTO(struct annotate, settings.objdump) },
	{ 0 },
};

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct annotate *self = (struct annotate *)stage;
	(void)operands;
	self->settings.tsv = self->format == FORMAT_TSV;
	if (!self->settings.top)
		self->settings.top = self->settings.tsv ? UINT64_MAX : TABLE_TOP;
	self->settings.context = NO_CONTEXT;
	if (self->typed_context &&
	    !parse_decimal(text_of(self->typed_context), &self->settings.context))
		fail("--context: \"%s\" is not a whole number", self->typed_context);
	for (size_t i = 0; i < self->settings.source_directories.count; i++) {
		const char *path = self->settings.source_directories.items[i];
		if (file_status(path).kind != FILE_IS_DIRECTORY)
			fail("--source-dir: %s is not a directory", path);
	}
}

static void start(struct stage *stage)
{
	struct annotate *self = (struct annotate *)stage;
	if (self->typed_pattern)
		self->pattern = pattern_compile(stage->view, text_of(self->typed_pattern), "-e");
	self->locator = locator_create(&self->locating, stage->dictionary);
	self->collector = collector_create(&self->table, stage->view, self->locator, self->pattern);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	collector_add(((struct annotate *)stage)->collector, item);
}

static void finish(struct stage *stage)
{
	struct annotate *self = (struct annotate *)stage;
	collector_destroy(self->collector);
	if (self->pattern) {
		pattern_check_fields(self->pattern);
		if (!self->table.hits.count)
			warning("-e: no sample's leaf matches \"%s\"; if that function only calls "
				"others, put sp-prune --leaf-at PATTERN before sp-annotate",
				self->typed_pattern);
		pattern_destroy(self->pattern);
	}
	annotate(stage->output, &self->table, &self->settings);
	locator_warn(self->locator);
	hit_table_release(&self->table);
	locator_destroy(self->locator);
	free(self->locating.objects.items);
}

const struct stage_type sp_annotate = {
	.command = {
	.name = "sp-annotate",
	.task = TASK_ANSWER,
	.operands = "[FILE]...",
	.summary = "List the hottest functions or shaders, instruction by instruction.",
	.example = "sp-decode perf.data | sp-annotate --symdir symbols --top 3 -C 4",
	.tables = { { options }, LOCATOR_OPTIONS(struct annotate, locating), PATTERN_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct annotate),
	.writes_report = true,
	.prepare = prepare,
	.start = start,
	.item = take_item,
	.finish = finish,
};
