#include "edit/slicer.h"
#include "edit/window.h"
#include "stream/record.h"

static struct window_settings ends;
static struct {
	uint64_t every;
	bool has_every;
	const char *split_at;
} slicing;

static const struct option_spec options[] = {
	{ 0, "from", "TIME", "start this long after the stream does, or at @NS",
	  .text = &ends.from.time },
	{ 0, "from-first", "PATTERN", "start at the first matching sample",
	  .text = &ends.from.first },
	{ 0, "from-last", "PATTERN", "start at the last matching sample", .text = &ends.from.last },
	{ 0, "to", "TIME", "end this long after the stream starts, or at @NS",
	  .text = &ends.to.time },
	{ 0, "to-first", "PATTERN", "end with the first matching sample", .text = &ends.to.first },
	{ 0, "to-last", "PATTERN", "end with the last matching sample", .text = &ends.to.last },
	{ 0, "skip", "DURATION", "then leave out this much of the start", .duration = &ends.skip },
	{ 0, "head", "DURATION", "then keep only the first DURATION", .duration = &ends.head,
	  .given = &ends.has_head },
	{ 0, "tail", "DURATION", "then keep only the last DURATION", .duration = &ends.tail,
	  .given = &ends.has_tail },
	{ 0, "every", "DURATION", "label samples with slices of this length",
	  .duration = &slicing.every, .given = &slicing.has_every },
	{ 0, "split-at", "PATTERN",
	  "label samples with slices that end where a run of matches ends",
	  .text = &slicing.split_at },
	{ 0 },
};

static const struct command command = {
	.name = "sp-window",
	.operands = "[FILE]...",
	.summary = "Keep a span of time, and cut it into slices such as frames.",
	.details = "Durations have a unit: 250us, 16.6ms, 2s. Both ends are included.",
	.example = "sp-decode perf.data | sp-window --to-last retraceCall --tail 2s | sp-aggregate",
	.tables = { options, stream_encoding_options, stream_io_options },
};

static struct slicer *start_slicing(struct filter *filter, struct spool *spool, struct span span,
				    struct pattern *marker)
{
	if (!marker && !slicing.has_every)
		return NULL;
	return slicer_create(filter, spool, span,
			     marker ? boundaries_at_marker(filter->reader, spool, span, marker)
				    : boundaries_every(span, slicing.every));
}

static void write_span(struct filter *filter, struct span span, struct slicer *slicer)
{
	const struct segment *segment = &filter->reader->segment;
	/* Earlier slices are no longer whole in a narrower span. */
	bool is_unchanged = span.begin == segment->span.begin && span.end == segment->span.end;
	uint64_t slices = slicer ? slicer_finish(slicer) : is_unchanged ? segment->slices : 0;
	struct buffer record = { 0 };
	build_span_record(&record, span, slices);
	if (segment->has_span || segment->has_times)
		filter_write_record(filter, buffer_text(&record));
	buffer_release(&record);
}

static void write_segment(struct filter *filter, struct spool *spool, struct span span,
			  struct pattern *marker)
{
	struct slicer *slicer = start_slicing(filter, spool, span, marker);
	for (struct stream_item item; spool_read(spool, &item);) {
		if (item.kind == ITEM_END)
			write_span(filter, span, slicer);
		if (item.kind != ITEM_SAMPLE) {
			if (!record_is(item.record, "span"))
				filter_write_record(filter, item.record);
		} else if (clip_sample(filter->dictionary, span, &item.sample)) {
			if (slicer)
				slicer_write(slicer, &item.sample);
			else
				filter_write_sample(filter, &item.sample);
		}
	}
}

int main(int argc, char **argv)
{
	struct filter *filter = filter_open(options_parse(&command, argc, argv));
	if (slicing.has_every && slicing.split_at)
		fail("give only one of --every and --split-at");
	if (slicing.has_every && !slicing.every)
		fail("--every must be more than zero");
	struct stream_reader *reader = filter->reader;
	reader->needs_weights = true;
	reader->needs_time = "a window";
	struct window *window = window_create(reader, &ends);
	struct pattern *marker =
		slicing.split_at ? pattern_compile(reader, text_of(slicing.split_at), "--split-at")
				 : NULL;
	struct spool *spool = NULL;
	for (struct stream_item item; stream_read(reader, &item);) {
		if (item.kind == ITEM_BEGIN)
			spool = spool_create(filter->dictionary);
		spool_write(spool, &item);
		if (item.kind == ITEM_SAMPLE)
			window_note_sample(window, &item.sample);
		if (item.kind == ITEM_END) {
			write_segment(filter, spool, window_resolve(window), marker);
			spool_destroy(spool);
		}
	}
	if (marker)
		pattern_destroy(marker);
	window_destroy(window);
	filter_close(filter);
	return 0;
}
