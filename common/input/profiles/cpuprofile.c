/* V8's .cpuprofile, from node, Deno and Chrome's DevTools. */
#include "base/limits.h"
#include "base/url.h"
#include "input/format.h"
#include "input/profiles/cpuprofile_json.h"
#include "stream/fields.h"
#include "stream/memo.h"

/* V8 samples its thread by the wall clock, whether that runs or not. */
#define WALL_EVENT "wall"

enum { CACHED_FRAMES = 1 << 23, LOOKAHEAD = 8 };

struct profile_writer {
	const struct cpuprofile *profile;
	struct sink *sink;
	struct memo frames; /* by node, plus one */

	/* Fast path: walking up the tree is slow, so each sampled node's stack is kept. */
	frame_list stacks;  /* each as its context, its depth and its frames */
	struct memo starts; /* by node: where its frames are in `stacks` */
	struct reset_watch watch;
	struct buffer scratch;
};

struct timed_node {
	uint64_t time;
	uint32_t place, node;
};

static int compare_times(const void *left, const void *right)
{
	const struct timed_node *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->place, b->place);
}

/* Sorts the late samples alone, since they are few, and merges them back in from the end. */
static void sort_samples(struct cpuprofile *profile)
{
	uint64_t *times = profile->times.items;
	uint32_t *nodes = profile->samples.items;
	ARRAY(struct timed_node) late = { 0 };
	size_t kept = 0;
	for (uint32_t i = 0; i < profile->times.count; i++) {
		if (kept && times[i] < times[kept - 1]) {
			ARRAY_PUSH(late, (struct timed_node){ times[i], i, nodes[i] });
		} else {
			times[kept] = times[i];
			nodes[kept++] = nodes[i];
		}
	}
	ARRAY_SORT(late, compare_times);
	while (late.count) {
		size_t place = kept + late.count - 1;
		bool takes_kept = kept && times[kept - 1] > late.items[late.count - 1].time;
		times[place] = takes_kept ? times[kept - 1] : late.items[late.count - 1].time;
		nodes[place] = takes_kept ? nodes[--kept] : late.items[--late.count].node;
	}
	free(late.items);
}

static name_id take_scratch(struct profile_writer *writer)
{
	name_id name =
		intern_foreign_name(sink_dictionary(writer->sink), buffer_text(&writer->scratch));
	writer->scratch.size = 0;
	return name;
}

/* Without their place, all the functions that have no name would make one row. */
static frame_id intern_node(struct profile_writer *writer, const struct call_node *node)
{
	struct dictionary *dictionary = sink_dictionary(writer->sink);
	struct text name = string_table_text(&writer->profile->texts, node->name);
	struct frame frame = { 0 };
	struct text source = TEXT("");
	if (node->url) {
		add_url_as_path(&writer->scratch,
				string_table_text(&writer->profile->texts, node->url));
		frame.file = take_scratch(writer);
		source = name_text(dictionary, frame.file);
	}
	if (node->url && node->line) {
		buffer_printf(&writer->scratch, "%s:%" PRIu32, source.at, node->line);
		name_id place = take_scratch(writer);
		frame.fields = fields_append(dictionary, 0, KEY_SOURCE, place);
		source = name_text(dictionary, place);
	}
	if (name.size)
		buffer_add(&writer->scratch, name);
	else
		buffer_printf(&writer->scratch, "(anonymous%s%.*s)", source.size ? " " : "",
			      TEXT_ARG(text_base_name(source)));
	frame.symbol = take_scratch(writer);
	return intern_frame(dictionary, frame);
}

static bool is_named(const struct cpuprofile *profile, const struct call_node *node,
		     const char *name)
{
	return !node->url && text_is(string_table_text(&profile->texts, node->name), name);
}

static context_id context_of_node(struct profile_writer *writer, const struct call_node *node)
{
	struct dictionary *dictionary = sink_dictionary(writer->sink);
	struct context context = EMPTY_CONTEXT;
	context.event = intern_name(dictionary, TEXT(WALL_EVENT));
	context.off_cpu = is_named(writer->profile, node, "(idle)");
	return intern_context(dictionary, context);
}

/* V8's "(root)" is left out, unless it is all there is. */
static uint32_t add_stack(struct profile_writer *writer, uint32_t leaf)
{
	const struct cpuprofile *profile = writer->profile;
	const struct call_node *nodes = profile->nodes.items;
	uint32_t *known =
		memo_values(&writer->frames, sink_dictionary(writer->sink), profile->nodes.count);
	ARRAY_PUSH(writer->stacks, context_of_node(writer, &nodes[leaf]));
	ARRAY_PUSH(writer->stacks, 0);
	uint32_t start = (uint32_t)writer->stacks.count, depth = 0;
	for (uint32_t at = leaf; at != NO_NODE; at = nodes[at].parent, depth++) {
		if (nodes[at].parent == NO_NODE && depth &&
		    (depth == LIMIT_STACK_DEPTH || is_named(profile, &nodes[at], "(root)")))
			break;
		if (!known[at])
			known[at] = intern_node(writer, &nodes[at]) + 1;
		ARRAY_PUSH(writer->stacks, known[at] - 1);
	}
	writer->stacks.items[start - 1] = depth;
	return start;
}

static struct sample sample_at_node(struct profile_writer *writer, struct dictionary *dictionary,
				    uint32_t node)
{
	if (dictionary_was_reset(dictionary, &writer->watch) ||
	    writer->stacks.count > MAX(CACHED_FRAMES, writer->profile->nodes.count)) {
		writer->stacks.count = 0;
		memo_forget(&writer->starts);
	}
	uint32_t *start = memo_at(&writer->starts, dictionary, node);
	if (!*start)
		*start = add_stack(writer, node);
	const frame_id *frames = writer->stacks.items + *start;
	return (struct sample){
		.count = 1, .context = frames[-2], .depth = frames[-1], .frames = frames
	};
}

static void prefetch_stack(const struct profile_writer *writer, uint32_t node)
{
	uint32_t start = node < writer->starts.values.count ? writer->starts.values.items[node] : 0;
	if (start)
		prefetch_bytes(writer->stacks.items + start - 2, 2 * (size_t)CACHE_LINE);
}

/* As in DevTools, a sample lasts until the next. */
static void write_samples(struct profile_writer *writer, uint64_t end)
{
	const struct cpuprofile *profile = writer->profile;
	struct dictionary *dictionary = sink_dictionary(writer->sink);
	const uint64_t *times = profile->times.items;
	for (size_t i = 0; i < profile->samples.count; i++) {
		sink_checkpoint(writer->sink);
		if (i + LOOKAHEAD < profile->samples.count)
			prefetch_stack(writer, profile->samples.items[i + LOOKAHEAD]);
		struct sample sample =
			sample_at_node(writer, dictionary, profile->samples.items[i]);
		sample.time = times[i];
		sample.weight = (i + 1 < profile->samples.count ? times[i + 1] : end) - times[i];
		sink_sample(writer->sink, &sample);
	}
}

static void read_cpuprofile(struct input *input, const struct decode_options *options,
			    struct sink *sink)
{
	(void)options;
	struct cpuprofile profile = cpuprofile_read(input);
	struct profile_writer writer = { .profile = &profile, .sink = sink };
	sort_samples(&profile);
	sink_begin(sink, &(struct recording_meta){ .order = ORDER_BY_TIME,
						   .is_weighed = true,
						   .events = &TEXT(WALL_EVENT),
						   .event_count = 1 });
	size_t count = profile.times.count;
	if (count) {
		struct span span = { profile.times.items[0],
				     MAX(profile.end, profile.times.items[count - 1]) };
		write_samples(&writer, span.end);
		build_span_record(&writer.scratch, span, 0);
		sink_record(sink, buffer_text(&writer.scratch));
	} else {
		warning("%s lists no samples; record for longer, and with samples and not only "
			"hit counts",
			input->name);
	}
	memo_release(&writer.frames);
	memo_release(&writer.starts);
	free(writer.stacks.items);
	buffer_release(&writer.scratch);
	cpuprofile_release(&profile);
	sink_end(sink);
}

const struct format cpuprofile_format = {
	.name = "V8 .cpuprofile",
	.is_symbolized = true,
	.recognise = cpuprofile_recognise,
	.read = read_cpuprofile,
};
