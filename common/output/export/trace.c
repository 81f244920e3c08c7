/*
 * Chrome trace JSON: for each thread a track of stacks, and a track for each of its labels. What a
 * system trace adds goes to trace_records.h.
 */
#include "base/limits.h"
#include "output/export/export.h"
#include "output/export/labels.h"
#include "output/export/trace_records.h"
#include "stream/memo.h"

#define LEFT_OUT_FRAME "[frames left out]"

enum { COUNTER_PERIOD = 1000000 }; /* ns drawn for a sample whose weight is no time */

struct tracer {
	struct stage stage;
	struct exported_file file;
	struct track_list tracks;
	struct trace_records records;

	struct memo frame_names;
	word_list names;
	label_list labels;
	struct buffer scratch;
	uint64_t cut_stacks;
};

static uint32_t slice_name(struct tracer *tracer, struct text name)
{
	tracer->scratch.size = 0;
	json_string(&(struct json_writer){ &tracer->scratch }, NULL, name);
	return string_table_intern(&tracer->file.names, buffer_text(&tracer->scratch));
}

static void add_to_track(struct tracer *tracer, struct track_key key, const struct sample *sample)
{
	const struct dictionary *dictionary = tracer->stage.view->dictionary;
	const struct context *context = context_of(dictionary, sample->context);
	uint32_t index = track_list_find(&tracer->tracks, key, context);
	struct exported_track *track = &tracer->tracks.tracks.items[index];
	if (sample_end(dictionary, sample) < track->end)
		stream_fail(tracer->stage.view,
			    "this sample is earlier than the last of its thread; "
			    "pipe the input through sp-decode, which sorts it");
	if (context_lasts(context))
		track_add_wait(&tracer->file, track, &tracer->names, sample);
	else if (event_is_clock(name_text(dictionary, context->event)))
		track_add_run(&tracer->file, track, &tracer->names, sample, sample->weight);
	else
		track_add_run(&tracer->file, track, &tracer->names, sample, COUNTER_PERIOD);
}

/* Both ends stay, since the root joins a stack to its neighbours and the leaf has the weight. */
static void cut_to_depth_limit(struct tracer *tracer)
{
	enum { HALF = LIMIT_EXPORTED_DEPTH / 2 };
	word_list *names = &tracer->names;
	memmove(names->items + HALF, names->items + names->count - HALF,
		HALF * sizeof(*names->items));
	names->items[HALF - 1] = slice_name(tracer, TEXT(LEFT_OUT_FRAME));
	names->count = LIMIT_EXPORTED_DEPTH;
	tracer->cut_stacks++;
}

static void name_stack(struct tracer *tracer, const struct sample *sample)
{
	const struct dictionary *dictionary = tracer->stage.view->dictionary;
	uint32_t *known = memo_values(&tracer->frame_names, dictionary, dictionary->frames.count);
	tracer->names.count = 0;
	for (uint32_t i = sample->depth; i--;) {
		frame_id frame = sample->frames[i];
		if (!known[frame])
			known[frame] =
				slice_name(tracer, name_text(dictionary,
							     frame_of(dictionary, frame)->symbol)) +
				1;
		ARRAY_PUSH(tracer->names, known[frame] - 1);
	}
	if (context_of(dictionary, sample->context)->off_cpu)
		ARRAY_PUSH(tracer->names, slice_name(tracer, TEXT(OFF_CPU_FRAME)));
	if (tracer->names.count > LIMIT_EXPORTED_DEPTH)
		cut_to_depth_limit(tracer);
}

static void add_sample(struct tracer *tracer, const struct sample *sample)
{
	const struct dictionary *dictionary = tracer->stage.view->dictionary;
	const struct context *context = context_of(dictionary, sample->context);
	struct track_key key = { .pid = context->pid, .tid = context->tid };
	struct string_table *titles = &tracer->tracks.titles;
	key.event = string_table_intern(titles, name_text(dictionary, context->event));
	bool is_interval = context->kind == KIND_INTERVAL;
	if (is_interval)
		trace_records_add_interval(&tracer->records, sample);
	if (!is_interval || !stack_is_implied(dictionary, sample) ||
	    track_list_has(&tracer->tracks, key)) {
		name_stack(tracer, sample);
		add_to_track(tracer, key, sample);
	}

	list_labels(&tracer->labels, dictionary, context->fields, LABEL_PREFIX);
	for (size_t i = 0; i < tracer->labels.count; i++) {
		key.content = string_table_intern(titles, tracer->labels.items[i].name) + 1;
		tracer->names.count = 0;
		ARRAY_PUSH(tracer->names, slice_name(tracer, tracer->labels.items[i].value));
		add_to_track(tracer, key, sample);
	}
}

static void start(struct stage *stage)
{
	struct tracer *tracer = (struct tracer *)stage;
	tracer->file.output = stage->output;
	tracer->tracks = (struct track_list){ .view = stage->view, .file = &tracer->file };
	tracer->records.tracks = &tracer->tracks;
	stage->view->needs_time = "--format trace";
	struct json_writer json = { &stage->output->buffer };
	json_open(&json, NULL, '{');
	json_string(&json, "displayTimeUnit", TEXT("ms"));
	json_open(&json, "traceEvents", '[');
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct tracer *tracer = (struct tracer *)stage;
	if (item->kind == ITEM_SAMPLE) {
		add_sample(tracer, &item->sample);
	} else if (item->kind == ITEM_TIMED) {
		trace_records_add_timed(&tracer->records, &item->sample);
	} else if (item->kind == ITEM_RECORD) {
		trace_records_add_frame(&tracer->records, item->record);
	} else if (item->kind == ITEM_END) {
		trace_records_end_segment(&tracer->records);
		track_list_end_segment(&tracer->tracks);
	}
}

static void finish(struct stage *stage)
{
	struct tracer *tracer = (struct tracer *)stage;
	struct json_writer json = { .out = &stage->output->buffer, .gap = "\n" };
	json_close(&json, ']');
	json_close(&json, '}');
	output_add(stage->output, TEXT("\n"));
	if (tracer->cut_stacks)
		warning("%" PRIu64 " stack%s deeper than the %d slices that Perfetto shows, so the "
			"middle is drawn as " LEFT_OUT_FRAME "; to choose what goes, use sp-prune",
			tracer->cut_stacks, tracer->cut_stacks == 1 ? " is" : "s are",
			LIMIT_EXPORTED_DEPTH);

	string_table_release(&tracer->file.names);
	trace_records_release(&tracer->records);
	track_list_release(&tracer->tracks);
	memo_release(&tracer->frame_names);
	free(tracer->names.items);
	free(tracer->labels.items);
	buffer_release(&tracer->scratch);
}

const struct stage_type trace_export = {
	.size = sizeof(struct tracer),
	.start = start,
	.item = take_item,
	.finish = finish,
};
