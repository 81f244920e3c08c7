#include "input/join/parts.h"

#include "input/join/tap.h"
#include "input/sink/waits.h"
#include "stream/fields.h"
#include "stream/record.h"
#include "stream/timed.h"

/* What becomes of the items of one sink. */
struct gatherer {
	struct parts *parts;
	struct heading *heading;
	struct layer *layer; /* gets intervals and timed records; made when the first comes */
	bool is_recording;   /* its samples are wanted */
	struct memo members; /* by context */
};

uint32_t marker_depth(const struct dictionary *dictionary, const struct sample *sample)
{
	uint32_t depth = 0;
	for (; depth < sample->depth; depth++) {
		const struct frame *frame =
			frame_of(dictionary, sample->frames[sample->depth - 1 - depth]);
		if (!text_is(name_text(dictionary, frame->file), MARKER_FILE))
			break;
	}
	return depth;
}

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
	struct heading *heading = ((struct gatherer *)receiver)->heading;
	struct text value;
	if (record_is(record, "meta_info")) {
		if (view->segment.number > 1)
			fail("%s holds several recordings, and a join takes one; decode them apart",
			     heading->name);
		buffer_add(&heading->meta_info, record);
	} else if (record_is(record, "lost_situation")) {
		if (record_find(record, "lost_count", &value))
			parse_decimal(value, &heading->lost);
		heading->span = view->segment.span;
		heading->has_span = view->segment.has_span || view->segment.has_times;
	} else if (!record_is(record, "span")) {
		ARRAY_PUSH(heading->records, (struct buffer){ 0 });
		buffer_add(&heading->records.items[heading->records.count - 1], record);
	}
}

/* perf's software event needs no tracefs, and its stack is as good as the tracepoint's. */
static bool is_taken_at_switch(struct text event)
{
	struct text rest = event, name = text_take_until(&rest, '/');
	return event_starts_wait(event) ||
	       text_is_among(text_take_until(&name, ':'), "context-switches cs");
}

static void take_sampled(struct gatherer *gatherer, struct dictionary *dictionary,
			 const struct sample *sample)
{
	struct parts *parts = gatherer->parts;
	const struct context *context = context_of(dictionary, sample->context);
	parts->has_samples = true;
	uint32_t *known = memo_at(&gatherer->members, dictionary, sample->context);
	if (!*known)
		*known = 1 + roster_add(&parts->roster, context->tid, context->pid,
					name_text(dictionary, context->thread_name));
	if (sample->time == NO_TIME) {
		queue_add(&parts->timeless, dictionary, sample);
		parts->timeless_count++;
		return;
	}
	bool is_wait =
		context->off_cpu || is_taken_at_switch(name_text(dictionary, context->event));
	queue_add(is_wait ? &parts->waits : &parts->samples, dictionary, sample);
	if (context->tid <= 0)
		return;
	evidence_add_sighting(&parts->evidence, *known - 1, sample->time, is_wait);
	if (context->off_cpu)
		evidence_add_wait(&parts->evidence, *known - 1, sample->time,
				  sample_end(dictionary, sample));
}

static void note_stretch(struct layer *layer, uint32_t member, const struct dictionary *dictionary,
			 const struct sample *sample)
{
	const struct context *context = context_of(dictionary, sample->context);
	if (context->kind == KIND_INTERVAL && !context->state_unknown)
		evidence_add_stretch(&layer->evidence, member, sample->time,
				     sample_end(dictionary, sample),
				     context->off_cpu ? PRESENCE_AWAY : PRESENCE_RUNNING);
}

/* Notes what the sample shows of a recorded thread, for the alignment. */
static void note_evidence(struct parts *parts, struct layer *layer,
			  const struct dictionary *dictionary, const struct sample *sample)
{
	const struct context *context = context_of(dictionary, sample->context);
	const struct member *member = roster_find(&parts->roster, context->tid);
	layer->has_threads |= context->tid != NO_ID;
	layer->shares_threads |= member || roster_has_process(&parts->roster, context->pid);
	if (!member)
		return;
	uint32_t index = (uint32_t)(member - parts->roster.members.items);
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
		note_stretch(layer, roster_index(&gatherer->parts->roster, context->tid),
			     dictionary, sample);
	if (layer->gives_states || context->kind != KIND_INTERVAL ||
	    marker_depth(dictionary, sample))
		queue_add(&layer->queue, dictionary, sample);
}

static void take_sample(void *receiver, struct dictionary *dictionary, const struct sample *sample)
{
	struct gatherer *gatherer = receiver;
	if (context_of(dictionary, sample->context)->kind != KIND_SAMPLED)
		take_traced(gatherer, dictionary, sample);
	else if (gatherer->is_recording)
		take_sampled(gatherer, dictionary, sample);
}

static struct tap *tap_into(struct gatherer *gatherer, const struct input *input,
			    const struct format *format)
{
	gatherer->heading->name = input->name;
	struct tap *tap = tap_create((struct tap_receiver){ gatherer, take_record, take_sample },
				     input, gatherer->parts->sink);
	sink_set_input(tap_sink(tap), input->name, format->name);
	return tap;
}

/* A perf.data gives its scheduler events to a sink of their own, if there is a `scheduler`. */
static void gather(struct input *input, const struct format *format, struct decode_options options,
		   struct gatherer *main, struct gatherer *scheduler)
{
	struct tap *main_tap = tap_into(main, input, format);
	struct tap *scheduler_tap = scheduler ? tap_into(scheduler, input, format) : NULL;
	options.sched_sink = scheduler ? tap_sink(scheduler_tap) : NULL;
	format->read(input, &options, tap_sink(main_tap));
	tap_destroy(main_tap);
	if (scheduler)
		tap_destroy(scheduler_tap);
	memo_release(&main->members);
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
	if (parts->layers.count)
		parts->layers.items[0]->gives_states = parts->layers.items[0]->has_states;
	for (size_t i = 0; i < parts->notes.aliases.count; i++) {
		struct tid_alias alias = parts->notes.aliases.items[i];
		uint32_t member = roster_index(&parts->roster, alias.recorded);
		parts->roster.members.items[member].traced_tid = alias.traced;
	}
	roster_close(&parts->roster);
}

struct layer *parts_read_trace(struct parts *parts, struct input *input,
			       const struct format *format, struct decode_options options,
			       bool gives_states)
{
	struct layer *layer = add_layer(parts, input->name, gives_states);
	struct gatherer traced = { .parts = parts, .heading = &layer->heading, .layer = layer };
	options.trace_clocks = &layer->heading.clocks;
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
	free(parts->notes.aliases.items);
	heading_release(&parts->heading);
	roster_release(&parts->roster);
	evidence_release(&parts->evidence);
	queue_release(&parts->samples);
	queue_release(&parts->waits);
	queue_release(&parts->timeless);
}
