#include "input/join/join.h"

#include "base/quantity.h"
#include "input/join/alignment.h"
#include "input/join/combine.h"
#include "input/join/own_trace.h"
#include "os/file.h"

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
		fail("%s holds intervals beside its samples; pass --sched too, which makes them "
		     "one",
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
