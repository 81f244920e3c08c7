#include "input/join/parts.h"

#include "input/join/inner_sink.h"
#include "input/join/joiner.h"
#include "input/join/stacks.h"
#include "stream/closing.h"
#include "stream/fields.h"
#include "stream/record.h"
#include "stream/timed.h"

/* What becomes of the items of one sink. */
struct gatherer {
	struct parts *parts;
	struct heading *heading;
	struct layer *layer; /* gets intervals and timed records; made when the first comes */
	bool is_recording;   /* its samples are wanted */
	struct memo thread_indexes; /* by context */
};

static struct layer *add_layer(struct parts *parts, const char *name, bool gives_states)
{
	struct layer *layer = NEW(struct layer);
	layer->heading.name = name;
	layer->gives_states = gives_states;
	ARRAY_PUSH(parts->layers, layer);
	return layer;
}

static struct layer *add_own_layer(struct parts *parts, const char *name)
{
	struct layer *layer = add_layer(parts, name, true);
	layer->is_own = true;
	return layer;
}

static void take_record(void *receiver, const struct stream_view *view, struct text record)
{
	struct gatherer *gatherer = receiver;
	struct heading *heading = gatherer->heading;
	struct text value;
	if (gatherer->layer && gatherer->layer->is_own &&
	    recorded_note_alias(&gatherer->parts->threads, record))
		return;
	if (record_is(record, "meta_info")) {
		if (view->segment.number > 1)
			fail("%s holds several recordings, and a join takes one; decode each by "
			     "itself",
			     heading->name);
		buffer_add(&heading->meta_info, record);
	} else if (record_is(record, "lost_situation")) {
		if (record_find(record, "lost_count", &value))
			parse_decimal(value, &heading->lost);
		heading->span = view->segment.span;
		heading->has_span = view->segment.has_span || view->segment.has_times;
	} else if (record_is(record, INCOMPLETE_RECORD)) {
		heading->is_incomplete = true;
	} else if (!record_is(record, "span")) {
		ARRAY_PUSH(heading->records, (struct buffer){ 0 });
		buffer_add(&heading->records.items[heading->records.count - 1], record);
	}
}

static void take_sampled(struct gatherer *gatherer, struct dictionary *dictionary,
			 const struct sample *sample)
{
	struct parts *parts = gatherer->parts;
	const struct context *context = context_of(dictionary, sample->context);
	parts->has_samples = true;
	uint32_t *known = memo_at(&gatherer->thread_indexes, dictionary, sample->context);
	if (!*known)
		*known = 1 + recorded_add(&parts->threads, context->tid, context->pid,
					  name_text(dictionary, context->thread_name));
	if (sample->time == NO_TIME) {
		queue_add(&parts->timeless, 0, dictionary, sample);
		return;
	}
	bool is_wait = is_wait_sample(dictionary, sample);
	if (!is_wait && !parts->threads.first_weight)
		parts->threads.first_weight = sample->weight;
	queue_add(is_wait ? &parts->waits : &parts->samples, sample->time, dictionary, sample);
	if (context->tid <= 0)
		return;
	evidence_add_sighting(&parts->evidence, *known - 1, sample->time, is_wait);
	if (context->off_cpu)
		evidence_add_wait(&parts->evidence, *known - 1, sample->time,
				  sample_end(dictionary, sample));
}

static void note_stretch(struct layer *layer, uint32_t thread, const struct dictionary *dictionary,
			 const struct sample *sample)
{
	const struct context *context = context_of(dictionary, sample->context);
	if (context->kind == KIND_INTERVAL && !context->state_unknown)
		evidence_add_stretch(&layer->evidence, thread, sample->time,
				     sample_end(dictionary, sample),
				     context->off_cpu ? PRESENCE_AWAY : PRESENCE_RUNNING);
}

/* Notes what the sample shows of a recorded thread, for the alignment. */
static void note_evidence(struct parts *parts, struct layer *layer,
			  const struct dictionary *dictionary, const struct sample *sample)
{
	const struct context *context = context_of(dictionary, sample->context);
	const struct recorded_thread *thread = recorded_find(&parts->threads, context->tid);
	layer->has_threads |= context->tid != NO_ID;
	layer->shares_threads |= thread || recorded_has_process(&parts->threads, context->pid);
	if (!thread)
		return;
	uint32_t index = (uint32_t)(thread - parts->threads.list.items);
	note_stretch(layer, index, dictionary, sample);
	if (context->kind == KIND_MARKER && !fields_find(dictionary, context->fields, KEY_TRACK) &&
	    !fields_find(dictionary, context->fields, KEY_PARTIAL))
		evidence_add_sighting(&layer->evidence, index, sample->time, false);
}

static void take_traced(struct gatherer *gatherer, struct dictionary *dictionary,
			const struct sample *sample)
{
	if (!gatherer->layer)
		gatherer->layer = add_own_layer(gatherer->parts, gatherer->heading->name);
	struct layer *layer = gatherer->layer;
	const struct context *context = context_of(dictionary, sample->context);
	if (sample->time == NO_TIME)
		fail("%s has lost its times, so it cannot be joined; give the trace itself",
		     gatherer->heading->name);
	uint64_t end = sample_end(dictionary, sample);
	layer->times.begin =
		layer->has_times ? MIN(layer->times.begin, sample->time) : sample->time;
	layer->times.end = MAX(layer->times.end, end);
	layer->has_times = true;
	layer->has_states |= context->kind == KIND_INTERVAL && !context->state_unknown;
	layer->has_markers |= context->kind != KIND_INTERVAL;
	if (!layer->is_own)
		note_evidence(gatherer->parts, layer, dictionary, sample);
	else if (context->kind == KIND_INTERVAL)
		note_stretch(layer, recorded_index(&gatherer->parts->threads, context->tid),
			     dictionary, sample);
	if (layer->gives_states || context->kind != KIND_INTERVAL ||
	    marker_depth(dictionary, sample))
		queue_add(&layer->queue, layer->is_alone && context->off_cpu ? end : sample->time,
			  dictionary, sample);
}

static void take_sample(void *receiver, struct dictionary *dictionary, const struct sample *sample)
{
	struct gatherer *gatherer = receiver;
	if (context_of(dictionary, sample->context)->kind != KIND_SAMPLED)
		take_traced(gatherer, dictionary, sample);
	else if (gatherer->is_recording)
		take_sampled(gatherer, dictionary, sample);
}

static struct inner_sink *sink_into(struct gatherer *gatherer, const struct input *input,
				    const struct format *format)
{
	gatherer->heading->name = input->name;
	return inner_sink_create((struct item_receiver){ gatherer, take_record, take_sample },
				 input, format, gatherer->parts->sink);
}

/* A perf.data gives its scheduler events to a sink of their own, if there is a `scheduler`. */
static void gather(struct input *input, const struct format *format, struct decode_options options,
		   struct gatherer *main, struct gatherer *scheduler)
{
	struct inner_sink *main_sink = sink_into(main, input, format);
	struct inner_sink *scheduler_sink = scheduler ? sink_into(scheduler, input, format) : NULL;
	options.sched_sink = scheduler ? sink_of(scheduler_sink) : NULL;
	format->read(input, &options, sink_of(main_sink));
	inner_sink_destroy(main_sink);
	if (scheduler)
		inner_sink_destroy(scheduler_sink);
	memo_release(&main->thread_indexes);
}

static void heading_release(struct heading *heading)
{
	for (size_t i = 0; i < heading->records.count; i++)
		buffer_release(&heading->records.items[i]);
	free(heading->records.items);
	buffer_release(&heading->meta_info);
	trace_clocks_release(&heading->clocks);
}

void parts_read_recording(struct parts *parts, struct input *input, const struct format *format,
			  struct decode_options options, bool own_sched)
{
	struct gatherer main = { .parts = parts, .heading = &parts->heading, .is_recording = true };
	struct gatherer scheduler = { .parts = parts };
	if (own_sched && format == &perf_data_format) {
		scheduler.layer = add_own_layer(parts, input->name);
		scheduler.heading = &scheduler.layer->heading;
	}
	options.trace_clocks = &parts->heading.clocks;
	options.notes = &parts->notes;
	gather(input, format, options, &main, scheduler.layer ? &scheduler : NULL);
	if (scheduler.layer)
		scheduler.layer->heading.lost = 0; /* the recording has counted them */
	if (scheduler.layer && !scheduler.layer->heading.meta_info.size)
		parts_drop_last_layer(parts); /* it was optional, and has none */
	if (parts->layers.count)
		parts->layers.items[0]->gives_states = parts->layers.items[0]->has_states;
}

struct layer *parts_read_trace(struct parts *parts, struct input *input,
			       const struct format *format, struct decode_options options,
			       bool gives_states, bool is_last)
{
	struct layer *layer = add_layer(parts, input->name, gives_states);
	layer->is_alone = gives_states && is_last && parts->layers.count == 1;
	struct gatherer traced = { .parts = parts, .heading = &layer->heading, .layer = layer };
	options.trace_clocks = &layer->heading.clocks;
	options.sched_is_optional = false;
	if (format != &perf_data_format) {
		gather(input, format, options, &traced, NULL);
		return layer;
	}
	struct heading unused = { 0 };
	gather(input, format, options, &(struct gatherer){ .parts = parts, .heading = &unused },
	       &traced);
	heading_release(&unused);
	return layer;
}

bool parts_give_intervals(const struct parts *parts)
{
	for (size_t i = 0; i < parts->layers.count; i++)
		if (parts->layers.items[i]->gives_states)
			return true;
	return false;
}

void parts_drop_last_layer(struct parts *parts)
{
	struct layer *layer = parts->layers.items[--parts->layers.count];
	heading_release(&layer->heading);
	queue_release(&layer->queue);
	evidence_release(&layer->evidence);
	free(layer);
}

void parts_release(struct parts *parts)
{
	while (parts->layers.count)
		parts_drop_last_layer(parts);
	free(parts->layers.items);
	heading_release(&parts->heading);
	recorded_release(&parts->threads);
	evidence_release(&parts->evidence);
	queue_release(&parts->samples);
	queue_release(&parts->waits);
	queue_release(&parts->timeless);
}
