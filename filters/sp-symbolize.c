/* Names frames again from unstripped binaries. */
#include "symbols/symbolizer/symbolizer.h"

static struct symbolizer_settings settings;

static const struct option_spec options[] = {
	{ 0, "inline", NULL, "add a frame for each inlined function", .flag = &settings.inlines },
	{ 0, "lines", NULL, "add each frame's source file and line", .flag = &settings.lines },
	{ 0, "perf-map", "[PID=]FILE", "name JIT code from a perf-PID.map",
	  .list = &settings.perf_maps },
	{ 0 },
};

static const struct command command = {
	.name = "sp-symbolize",
	.operands = "[FILE]...",
	.summary = "Name frames again from unstripped binaries.",
	.example = "sp-decode perf.data | sp-symbolize --symdir out --inline | sp-aggregate",
	.tables = { options, locator_options, stream_encoding_options, stream_io_options },
};

int main(int argc, char **argv)
{
	struct filter *filter = filter_open(options_parse(&command, argc, argv));
	struct locator *locator = locator_create(&locator_settings, filter->dictionary);
	struct symbolizer *symbolizer = symbolizer_create(&settings, locator, filter);
	for (struct stream_item item; stream_read(filter->reader, &item);)
		symbolizer_write_item(symbolizer, &item);
	symbolizer_warn(symbolizer);
	symbolizer_destroy(symbolizer);
	locator_destroy(locator);
	filter_close(filter);
	return 0;
}
