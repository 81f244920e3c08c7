/* Names frames again from unstripped binaries. */
#include "symbols/symbolizer/symbolizer.h"

struct symbolize {
	struct stage stage;
	struct symbolizer_settings settings;
	struct locator_settings locating;
	struct locator *locator;
	struct symbolizer *symbolizer;
};

static const struct option_spec options[] = {
	{ 0, "inline", NULL, "add a frame for each inlined function",
	  INTO(struct symbolize, settings.inlines) },
	{ 0, "lines", NULL, "add each frame's source file and line",
	  INTO(struct symbolize, settings.lines) },
	{ 0, "functions", NULL, "group a stripped file's unnamed addresses into functions",
	  INTO(struct symbolize, settings.functions) },
	{ 0, "proguard-mapping-file", "FILE", "restore Java names that ProGuard or R8 shortened",
	  INTO(struct symbolize, settings.proguard_mappings) },
	{ 0, "perf-map", "[PID=]FILE", "name JIT code from a perf-PID.map",
	  INTO(struct symbolize, settings.perf_maps) },
	{ 0 },
};

static void start(struct stage *stage)
{
	struct symbolize *self = (struct symbolize *)stage;
	self->locator = locator_create(&self->locating, stage->dictionary);
	self->symbolizer = symbolizer_create(&self->settings, self->locator, stage);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	symbolizer_write_item(((struct symbolize *)stage)->symbolizer, item);
}

static void finish(struct stage *stage)
{
	symbolizer_warn(((struct symbolize *)stage)->symbolizer);
}

static void release(struct stage *stage)
{
	struct symbolize *self = (struct symbolize *)stage;
	symbolizer_destroy(self->symbolizer);
	locator_destroy(self->locator);
	free(self->locating.objects.items);
}

const struct stage_type sp_symbolize = {
	.command = {
	.name = "sp-symbolize",
	.task = TASK_READ,
	.operands = "[FILE]...",
	.summary = "Add function names and source lines from unstripped binaries.",
	.example = "sp-decode perf.data | sp-symbolize --symdir out --inline | sp-aggregate",
	.tables = { { options }, LOCATOR_OPTIONS(struct symbolize, locating), STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct symbolize),
	.start = start,
	.item = take_item,
	.finish = finish,
	.release = release,
};
