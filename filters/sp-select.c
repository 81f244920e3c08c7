#include "edit/busiest.h"
#include "match/pattern.h"

static struct {
	bool invert, busiest;
} settings;

static const struct option_spec options[] = {
	{ 'v', "invert", NULL, "keep the samples that do not match", .flag = &settings.invert },
	{ 0, "busiest", NULL, "keep only the matching thread with the most on-CPU weight",
	  .flag = &settings.busiest },
	{ 0 },
};

static const struct command command = {
	.name = "sp-select",
	.operands = "PATTERN [FILE]...",
	.summary = "Keep the samples in which some frame matches PATTERN.",
	.details = "A pattern is REGEX (in the symbol), FIELD~REGEX, FIELD=TEXT, has TERM or leaf "
		   "TERM,\n"
		   "joined by not, and, or and { }. See samplepipe-rules(5).",
	.example =
		"sp-decode perf.data | sp-select 'thread~apply and not has malloc' | sp-aggregate",
	.tables = { options, stream_encoding_options, stream_io_options },
};

static void write_item(struct filter *filter, struct busiest *busiest,
		       const struct stream_item *item)
{
	if (settings.busiest)
		busiest_write(busiest, filter, item);
	else
		filter_write_item(filter, item);
}

/* Without a span: record the samples give the span, and dropping some would shorten it. */
static void keep_span(struct filter *filter, struct busiest *busiest)
{
	const struct segment *segment = &filter->reader->segment;
	if (segment->has_span || !segment->has_times)
		return;
	struct buffer span = { 0 };
	build_span_record(&span, segment->span, 0);
	write_item(filter, busiest,
		   &(struct stream_item){ .kind = ITEM_RECORD, .record = buffer_text(&span) });
	buffer_release(&span);
}

int main(int argc, char **argv)
{
	struct arguments operands = options_parse(&command, argc, argv);
	const char *source = operands_take(&operands, "PATTERN");
	struct filter *filter = filter_open(operands);
	struct pattern *pattern = pattern_compile(filter->reader, text_of(source), "pattern");
	filter->reader->needs_weights |= settings.busiest;
	struct busiest busiest = { 0 };
	bool dropped_any = false;
	for (struct stream_item item; stream_read(filter->reader, &item);) {
		if (item.kind == ITEM_BEGIN)
			dropped_any = settings.busiest;
		if (item.kind == ITEM_END && dropped_any)
			keep_span(filter, &busiest);
		if (item.kind == ITEM_SAMPLE &&
		    pattern_matches(pattern, &item.sample) == settings.invert)
			dropped_any = true;
		else
			write_item(filter, &busiest, &item);
	}
	pattern_finish(pattern);
	pattern_destroy(pattern);
	filter_close(filter);
	return 0;
}
