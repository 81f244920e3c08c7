#include "input/join/join.h"

#include "base/quantity.h"
#include "input/join/alignment.h"
#include "input/join/joiner.h"
#include "input/join/overlay.h"
#include "input/join/own_trace.h"
#include "input/join/parts.h"
#include "os/file.h"
#include "stream/fields.h"
#include "stream/record.h"

/* Makes one segment of a recording and its aligned traces. */

/* A queue that is being emptied. */
struct feed {
	struct queue *queue;
	int64_t shift;	     /* from the queue's times to the order in which it is taken */
	struct layer *layer; /* NULL for the recording's */
	size_t layer_index;
};

/* Of those that tie, the first is taken first. */
typedef ARRAY(struct feed) feed_list;

struct fed {
	const struct feed *feed;
	uint64_t time;
	struct sample item; /* on the recording's clock */
};

static void add_feed(struct parts *parts, feed_list *feeds, struct feed feed)
{
	queue_start(feed.queue, sink_dictionary(parts->sink));
	ARRAY_PUSH(*feeds, feed);
}

static void add_layers(struct parts *parts, feed_list *feeds, bool gives_states)
{
	for (size_t i = 0; i < parts->layers.count; i++) {
		struct layer *layer = parts->layers.items[i];
		if (layer->gives_states == gives_states)
			add_feed(parts, feeds,
				 (struct feed){ &layer->queue, layer->offset, layer, i });
	}
}

/* The dictionary may be reset first. At the end it frees the feeds, and returns false. */
static bool take_earliest(struct parts *parts, feed_list *feeds, struct fed *fed)
{
	fed->feed = NULL;
	for (const struct feed *feed = feeds->items; feed < feeds->items + feeds->count; feed++) {
		int64_t time = (int64_t)(feed->queue->head.time + (uint64_t)feed->shift);
		if (feed->queue->has_head && (!fed->feed || MAX(time, 0) < (int64_t)fed->time))
			*fed = (struct fed){ feed, .time = (uint64_t)MAX(time, 0) };
	}
	if (!fed->feed) {
		for (size_t i = 0; i < feeds->count; i++)
			queue_release(feeds->items[i].queue);
		free(feeds->items);
		return false;
	}
	sink_checkpoint(parts->sink);
	fed->item = queue_take(fed->feed->queue);
	if (fed->feed->layer)
		fed->item.time += (uint64_t)fed->feed->shift;
	return true;
}

static bool is_interval(const struct dictionary *dictionary, const struct sample *item)
{
	return context_of(dictionary, item->context)->kind == KIND_INTERVAL;
}

static void pass_heading(const struct parts *parts)
{
	const struct heading *heading = &parts->heading;
	for (size_t i = 0; i < heading->records.count; i++)
		sink_record(parts->sink, buffer_text(&heading->records.items[i]));
	sink_lost(parts->sink, heading->lost);
	bool is_incomplete = heading->is_incomplete;
	for (size_t i = 0; i < parts->layers.count; i++) {
		const struct layer *layer = parts->layers.items[i];
		if (layer->gives_states)
			sink_lost(parts->sink, layer->heading.lost);
		is_incomplete |= layer->heading.is_incomplete ||
				 (layer->heading.lost && !layer->gives_states);
	}
	if (is_incomplete)
		sink_incomplete(parts->sink);
}

/* Makes one trace of all the layers. */
static void flatten_layers(struct parts *parts, struct queue *out)
{
	struct dictionary *dictionary = sink_dictionary(parts->sink);
	struct overlay *overlay =
		overlay_create(parts->sink, parts->heading.name, parts->layers.count, out);
	feed_list feeds = { 0 };
	add_layers(parts, &feeds, false);
	add_layers(parts, &feeds, true);
	for (struct fed fed; take_earliest(parts, &feeds, &fed);) {
		if (is_interval(dictionary, &fed.item))
			overlay_add(overlay, fed.feed->layer_index, &fed.item,
				    fed.feed->layer->gives_states);
		else
			queue_add(out, fed.time, dictionary, &fed.item);
	}
	overlay_finish(overlay);
}

static void write_intervals(struct parts *parts)
{
	struct joiner *joiner = joiner_create(parts->sink, buffer_text(&parts->heading.meta_info),
					      parts->heading.name, &parts->threads);
	pass_heading(parts);
	struct queue flat = { 0 };
	feed_list feeds = { 0 };
	add_feed(parts, &feeds, (struct feed){ .queue = &parts->waits, -WAIT_SAMPLE_LEAD });
	if (parts->layers.count > 1) {
		flatten_layers(parts, &flat);
		add_feed(parts, &feeds, (struct feed){ .queue = &flat });
	} else {
		add_layers(parts, &feeds, true);
	}
	add_feed(parts, &feeds, (struct feed){ .queue = &parts->samples });
	add_feed(parts, &feeds, (struct feed){ .queue = &parts->timeless });
	for (struct fed fed; take_earliest(parts, &feeds, &fed);)
		joiner_add(joiner, fed.time, &fed.item);
	joiner_finish(joiner);
}

/* A marker where nothing was recorded would pass for a frame that took no time. */
static bool clip_marker(struct dictionary *dictionary, struct span span, struct sample *marker)
{
	uint64_t begin = MAX(marker->time, span.begin);
	uint64_t end = MIN(sample_end(dictionary, marker), span.end);
	if (begin > end || (begin == end && marker->weight))
		return false;
	if (end - begin == marker->weight)
		return true;
	struct context context = *context_of(dictionary, marker->context);
	context.fields = fields_set(dictionary, context.fields, KEY_PARTIAL,
				    intern_name(dictionary, TEXT("true")));
	marker->context = intern_context(dictionary, context);
	marker->time = begin;
	marker->weight = end - begin;
	marker->self = MIN(marker->self, marker->weight);
	return true;
}

/* Markers bear the names of their threads' samples. False for one that is left out. */
static bool write_timed_record(struct parts *parts, struct memo *renamed, struct sample record)
{
	struct dictionary *dictionary = sink_dictionary(parts->sink);
	uint32_t *known = memo_at(renamed, dictionary, record.context);
	int64_t tid = context_of(dictionary, record.context)->tid;
	if (!*known)
		*known = 1 + recorded_complete(&parts->threads, recorded_find(&parts->threads, tid),
					       dictionary, record.context, true);
	record.context = *known - 1;
	if (context_of(dictionary, record.context)->kind == KIND_MARKER &&
	    !clip_marker(dictionary, parts->heading.span, &record))
		return false;
	sink_joined_sample(parts->sink, &record);
	return true;
}

static void write_marked_sample(struct parts *parts, struct overlay *overlay, struct sample sample)
{
	int64_t tid = context_of(sink_dictionary(parts->sink), sample.context)->tid;
	overlay_mark(overlay, recorded_traced_tid(&parts->threads, tid), &sample);
	sink_joined_sample(parts->sink, &sample);
}

static void begin_samples(struct parts *parts)
{
	struct buffer record = { 0 };
	build_joined_meta_info(&record, buffer_text(&parts->heading.meta_info), false);
	sink_begin_joined(parts->sink, buffer_text(&record));
	pass_heading(parts);
	build_span_record(&record, parts->heading.span, 0);
	sink_record(parts->sink, buffer_text(&record));
	buffer_release(&record);
}

/* Waits that perf has added up have no time, and so no place under a marker. */
static void write_timeless(struct parts *parts)
{
	feed_list feeds = { 0 };
	add_feed(parts, &feeds, (struct feed){ .queue = &parts->timeless });
	for (struct fed fed; take_earliest(parts, &feeds, &fed);)
		sink_joined_sample(parts->sink, &fed.item);
}

static void write_samples(struct parts *parts)
{
	struct overlay *overlay =
		overlay_create(parts->sink, parts->heading.name, parts->layers.count, NULL);
	struct memo renamed = { 0 };
	uint64_t left_out = 0;
	feed_list feeds = { 0 };
	begin_samples(parts);
	add_layers(parts, &feeds, false);
	add_feed(parts, &feeds, (struct feed){ .queue = &parts->samples });
	add_feed(parts, &feeds, (struct feed){ .queue = &parts->waits });
	for (struct fed fed; take_earliest(parts, &feeds, &fed);) {
		sink_promise(parts->sink, fed.time);
		if (!fed.feed->layer)
			write_marked_sample(parts, overlay, fed.item);
		else if (is_interval(sink_dictionary(parts->sink), &fed.item))
			overlay_add(overlay, fed.feed->layer_index, &fed.item, false);
		else
			left_out += !write_timed_record(parts, &renamed, fed.item);
	}
	overlay_finish(overlay);
	memo_release(&renamed);
	write_timeless(parts);
	if (left_out)
		note("%s: left out %" PRIu64 " marker%s from before or after the recording",
		     parts->heading.name, left_out, left_out > 1 ? "s" : "");
}

/* Empties the queues into `parts->sink`. */
static void combine_parts(struct parts *parts)
{
	if (parts_give_intervals(parts))
		write_intervals(parts);
	else
		write_samples(parts);
	sink_end(parts->sink);
}

static int64_t parse_offset(const char *typed)
{
	struct text rest = text_trim(text_of(typed));
	bool is_negative = text_take_prefix(&rest, "-") || text_take_prefix(&rest, "\u2212");
	if (!is_negative)
		text_take_prefix(&rest, "+");
	uint64_t size = parse_duration("--trace-offset", rest.at);
	if (size >= LATEST_ALIGNED_TIME)
		fail("--trace-offset: '%s' is more than two clocks can differ by; check its unit",
		     typed);
	return is_negative ? -(int64_t)size : (int64_t)size;
}

void join_check_options(const struct join_options *options, struct arguments recordings)
{
	if (recordings.count > 1 && options->traces.count + options->markers.count)
		fail("a trace belongs to one recording, and %zu were named; decode each with its "
		     "own, and repeat --trace for several traces",
		     recordings.count);
	bool is_one_bundle = recordings.count == 1 && is_bundle(recordings.items[0]);
	if (options->offset && !options->traces.count && !options->markers.count && !is_one_bundle)
		fail("--trace-offset moves a trace; name one with --trace or --markers");
	if (options->offset)
		parse_offset(options->offset);
}

static bool is_among(const char *path, struct arguments paths, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(path, paths.items[i]) ||
		    file_is_same(file_status(path), file_status(paths.items[i])))
			return true;
	return false;
}

static void add_trace(struct parts *parts, const char *path, bool gives_states,
		      const struct join_options *options, struct decode_options decoding,
		      struct sink *sink)
{
	struct input *input = input_open(path);
	input->allow_truncated = decoding.allow_truncated;
	struct layer *layer =
		parts_read_trace(parts, input, format_of(input), decoding, gives_states,
				 options->traces.count + options->markers.count == 1);
	const char *name = layer->heading.name;
	/* sp-record takes the whole machine's markers, whether the program writes any or not. */
	if (options->bundle && path == options->bundle->markers &&
	    !(layer->has_markers && layer->shares_threads)) {
		note("%s is left out, since none of its markers is of a recorded process (in a "
		     "container, the ids differ)",
		     name);
		parts_drop_last_layer(parts);
		input_close(input);
		return;
	}
	if (!layer->has_times)
		fail("%s holds no scheduler events and no markers; %s takes a trace, such as "
		     "atrace's or Perfetto's",
		     name, gives_states ? "--trace" : "--markers");
	if (!gives_states && !layer->has_markers)
		warning("%s holds no markers; record with `atrace -a PACKAGE gfx view`, or pass it "
			"to --trace for its scheduler events",
			name);
	layer->gives_states &= layer->has_states;

	struct buffer summary = { 0 };
	int64_t given = options->offset ? parse_offset(options->offset) : 0;
	align_layer(parts, layer, options->offset ? &given : NULL, &summary);
	sink_fact(sink, gives_states ? "trace" : "markers", "%s, %s", name,
		  buffer_string(&summary));
	buffer_release(&summary);
	input_close(input);
}

/* A file that is named twice counts once, or each of its markers would count twice. */
static void add_traces(struct parts *parts, const struct join_options *options,
		       struct decode_options decoding, struct sink *sink)
{
	struct arguments traces = options->traces, markers = options->markers;
	for (size_t i = 0; i < traces.count; i++)
		if (!is_among(traces.items[i], traces, i))
			add_trace(parts, traces.items[i], true, options, decoding, sink);
	for (size_t i = 0; i < markers.count; i++)
		if (!is_among(markers.items[i], traces, traces.count) &&
		    !is_among(markers.items[i], markers, i))
			add_trace(parts, markers.items[i], false, options, decoding, sink);
	if (traces.count && !parts_give_intervals(parts))
		warning("%s holds no scheduler events, so it is used as with --markers; record it "
			"with the category sched%s",
			traces.items[0],
			parts->notes.has_switch_records ? ", or pass --sched too" : "");
}

static struct arguments with_one_more(struct arguments paths, const char *path)
{
	struct arguments all = { 0 };
	for (size_t i = 0; i < paths.count; i++)
		ARRAY_PUSH(all, paths.items[i]);
	if (path)
		ARRAY_PUSH(all, path);
	return all;
}

static void check_recording(const struct parts *parts, const struct join_options *options)
{
	const char *name = parts->heading.name;
	bool has_states = parts->layers.count && parts->layers.items[0]->has_states;
	if (options->sched && !has_states)
		fail_for_lack_of_scheduler(name);
	if (!options->sched && !parts->has_samples && parts->layers.count)
		fail("%s is a trace, with no stacks to add to another; name the recording, and "
		     "give this to --trace",
		     name);
	if (!options->sched && !options->if_possible && has_states)
		fail("%s holds intervals beside its samples; pass --sched too, to join those first",
		     name);
	if (!parts->heading.has_span)
		fail("%s has no samples with times, so it cannot be joined with a trace; give the "
		     "perf.data that it was made from",
		     name);
}

static void join(struct input *recording, const struct format *format,
		 const struct join_options *options, const struct decode_options *decoding,
		 struct sink *sink)
{
	struct parts parts = { .sink = sink };
	struct decode_options inner = *decoding;
	inner.info = false;
	inner.has_states_elsewhere = options->traces.count;
	inner.sched_is_optional = !options->sched;
	parts_read_recording(&parts, recording, format, inner,
			     options->sched || (options->if_possible && !options->traces.count));
	check_recording(&parts, options);
	add_traces(&parts, options, inner, sink);
	combine_parts(&parts);
	parts_release(&parts);
}

void join_recording(struct input *recording, const struct format *format,
		    const struct join_options *options, const struct decode_options *decoding,
		    struct sink *sink)
{
	const struct bundle *bundle = options->bundle ? options->bundle : &(struct bundle){ 0 };
	struct join_options all = *options;
	all.traces = with_one_more(options->traces, bundle->trace);
	all.markers = with_one_more(options->markers, bundle->markers);
	all.sched |= bundle->sched && !options->traces.count;
	/* Only these say at their start whether they have scheduler events. */
	bool can_stream = format == &perf_data_format || format == &perfetto_format;
	if (all.traces.count || all.markers.count || (all.sched && !can_stream))
		join(recording, format, &all, decoding, sink);
	else if (all.sched || all.if_possible)
		join_own_trace(recording, format, *decoding, all.sched, sink);
	else
		format->read(recording, decoding, sink);
	free(all.traces.items);
	free(all.markers.items);
}
