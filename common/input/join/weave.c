#include "input/join/weave.h"

#include "input/join/stack_events.h"
#include "input/join/strand.h"
#include "stream/fields.h"
#include "stream/timed.h"

/* A queue that is being emptied. */
struct feed {
	struct queue *queue;
	int64_t shift;	     /* from its times to the order in which it is taken */
	struct layer *layer; /* NULL for the recording's two */
	size_t layer_index;
};

struct weaver {
	struct parts *parts;
	bool gives_intervals;
	struct loom loom;
	ARRAY(struct feed) feeds; /* of those that tie, the first is taken first */
	struct tuple_table tids;
	ARRAY(struct strand) strands; /* by index in `tids` */
	struct memo adopted;
	struct stack_events events;
	uint64_t markers_outside;
	uint64_t samples, unplaced_samples;
};

static void add_feed(struct weaver *weaver, struct feed feed)
{
	queue_start(feed.queue, weaver->loom.dictionary);
	ARRAY_PUSH(weaver->feeds, feed);
}

static void add_layers(struct weaver *weaver, bool gives_states)
{
	for (size_t i = 0; i < weaver->parts->layers.count; i++) {
		struct layer *layer = weaver->parts->layers.items[i];
		if (layer->gives_states == gives_states)
			add_feed(weaver, (struct feed){ .queue = &layer->queue,
							.shift = layer->offset,
							.layer = layer,
							.layer_index = i });
	}
}

static struct feed *earliest_feed(struct weaver *weaver)
{
	struct feed *earliest = NULL;
	int64_t earliest_time = 0;
	for (size_t i = 0; i < weaver->feeds.count; i++) {
		struct feed *feed = &weaver->feeds.items[i];
		if (!feed->queue->has_head)
			continue;
		int64_t time = (int64_t)(feed->queue->head.time + (uint64_t)feed->shift);
		if (!earliest || time < earliest_time) {
			earliest = feed;
			earliest_time = time;
		}
	}
	return earliest;
}

static struct strand *strand_of(struct weaver *weaver, int64_t tid)
{
	size_t index = tuple_table_intern(&weaver->tids, &tid, sizeof(tid));
	ARRAY_EXTEND(weaver->strands, index + 1);
	return &weaver->strands.items[index];
}

/* Where the recording's samples stay as they are, their markers must bear their names. */
static name_id adopted_name(struct weaver *weaver, const struct member *member, name_id name)
{
	struct dictionary *dictionary = weaver->loom.dictionary;
	if (!member)
		return name;
	return intern_name(dictionary, weaver->gives_intervals
					       ? member_name(member, name_text(dictionary, name))
					       : text_of(member->name));
}

/* A trace's context, with what the recording knows better of its thread and its waker. */
static context_id adopt(struct weaver *weaver, context_id id)
{
	struct dictionary *dictionary = weaver->loom.dictionary;
	struct roster *roster = &weaver->parts->roster;
	uint32_t *known = memo_at(&weaver->adopted, dictionary, id);
	if (*known)
		return *known - 1;
	struct context context = *context_of(dictionary, id);
	const struct member *member = roster_find(roster, context.tid);
	context.thread_name = adopted_name(weaver, member, context.thread_name);
	if (member && context.pid == NO_ID && member->tid == member->traced_tid)
		context.pid = member->pid;
	int64_t tid;
	name_id waker = fields_find(dictionary, context.fields, KEY_WAKER);
	name_id waker_tid = fields_find(dictionary, context.fields, KEY_WAKER_TID);
	if (waker && parse_signed(name_text(dictionary, waker_tid), &tid))
		context.fields = fields_set(dictionary, context.fields, KEY_WAKER,
					    adopted_name(weaver, roster_find(roster, tid), waker));
	*known = intern_context(dictionary, context) + 1;
	return *known - 1;
}

/* A marker where nothing was recorded would pass for a frame that took no time. */
static bool clip_to_recording(struct weaver *weaver, struct sample *marker)
{
	struct dictionary *dictionary = weaver->loom.dictionary;
	struct span span = weaver->parts->heading.span;
	uint64_t begin = MAX(marker->time, span.begin);
	uint64_t end = MIN(sample_end(dictionary, marker), span.end);
	if (begin > end || (begin == end && marker->weight)) {
		weaver->markers_outside++;
		return false;
	}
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

static void take_traced(struct weaver *weaver, const struct feed *feed, struct sample *sample)
{
	struct roster *roster = &weaver->parts->roster;
	sample->time += (uint64_t)feed->layer->offset;
	sample->context = adopt(weaver, sample->context);
	const struct context *context = context_of(weaver->loom.dictionary, sample->context);
	if (context->kind != KIND_INTERVAL) {
		if (weaver->gives_intervals || context->kind != KIND_MARKER ||
		    clip_to_recording(weaver, sample))
			sink_sample(weaver->loom.sink, sample);
		return;
	}
	bool is_recorded =
		roster_find(roster, context->tid) || roster_has_process(roster, context->pid);
	struct strand *strand = strand_of(weaver, context->tid);
	strand_add_piece(strand, &weaver->loom, feed->layer_index, sample,
			 feed->layer->gives_states);
	strand->is_recorded = is_recorded;
}

static void take_recorded(struct weaver *weaver, const struct feed *feed,
			  const struct sample *sample)
{
	struct roster *roster = &weaver->parts->roster;
	const struct context *context = context_of(weaver->loom.dictionary, sample->context);
	uint32_t member = roster_index(roster, context->tid);
	struct strand *strand = strand_of(weaver, roster->members.items[member].traced_tid);
	if (!weaver->gives_intervals) {
		strand_mark_sample(strand, &weaver->loom, sample);
	} else if (feed->queue == &weaver->parts->waits) {
		strand_add_wait(strand, &weaver->loom, sample);
	} else if (context->tid &&
		   stack_events_admit(&weaver->events, weaver->loom.dictionary, sample)) {
		weaver->samples++;
		weaver->unplaced_samples += !strand_add_sample(strand, &weaver->loom, sample);
	}
}

static size_t visit_strands(void *owner, struct keeper *keeper, id_rewriter *rewrite)
{
	struct weaver *weaver = owner;
	for (size_t i = 0; i < weaver->strands.count; i++)
		strand_visit(&weaver->strands.items[i], &weaver->loom, keeper, rewrite);
	return weaver->strands.count;
}

/* Waits that perf has added up have no time, and so no place under a marker or in a piece. */
static void pass_timeless(struct weaver *weaver)
{
	struct queue *queue = &weaver->parts->timeless;
	if (weaver->gives_intervals && weaver->parts->timeless_count) {
		note("%s: left out the stacks of %" PRIu64 " samples that have no time",
		     weaver->loom.name, weaver->parts->timeless_count);
		return;
	}
	for (queue_start(queue, weaver->loom.dictionary); queue->has_head;) {
		struct sample sample = queue_take(queue);
		sink_sample(weaver->loom.sink, &sample);
		sink_checkpoint(weaver->loom.sink);
	}
}

static void finish(struct weaver *weaver)
{
	for (size_t i = 0; i < weaver->strands.count; i++) {
		strand_advance(&weaver->strands.items[i], &weaver->loom, NO_TIME);
		strand_release(&weaver->strands.items[i], &weaver->loom);
	}
	sink_remove_holder(weaver->loom.sink, weaver);
	pass_timeless(weaver);
	if (weaver->markers_outside)
		note("%s: left out %" PRIu64 " marker%s from before or after the recording",
		     weaver->loom.name, weaver->markers_outside,
		     weaver->markers_outside > 1 ? "s" : "");
	/* A few always fall in the middle of a switch. */
	if (weaver->unplaced_samples * 100 > weaver->samples)
		warning("%s: left out %" PRIu64 " of %" PRIu64
			" samples, which fall where the trace "
			"does not show their thread running; trace for the whole recording, or use "
			"--markers, which keeps every sample",
			weaver->loom.name, weaver->unplaced_samples, weaver->samples);
	stack_events_finish(&weaver->events, weaver->loom.name);
	for (size_t i = 0; i < weaver->feeds.count; i++) {
		queue_release(weaver->feeds.items[i].queue);
	}
	free(weaver->feeds.items);
	free(weaver->strands.items);
	free(weaver->loom.stack.items);
	tuple_table_release(&weaver->tids);
	memo_release(&weaver->adopted);
}

void weave(struct parts *parts, struct sink *sink)
{
	struct weaver weaver = {
		.parts = parts,
		.gives_intervals = parts_give_intervals(parts),
		.loom = { .sink = sink,
			  .dictionary = sink_dictionary(sink),
			  .name = parts->heading.name,
			  .layer_count = parts->layers.count },
		.events = stack_events_of(buffer_text(&parts->heading.meta_info)),
	};
	sink_add_holder(sink, (struct id_holder){ visit_strands, &weaver });
	add_layers(&weaver, false);
	add_layers(&weaver, true);
	add_feed(&weaver, (struct feed){ .queue = &parts->samples });
	add_feed(&weaver, (struct feed){ .queue = &parts->waits,
					 .shift = weaver.gives_intervals ? -WAIT_LEAD : 0 });
	for (struct feed *feed; (feed = earliest_feed(&weaver));) {
		struct sample sample = queue_take(feed->queue);
		if (feed->layer)
			take_traced(&weaver, feed, &sample);
		else
			take_recorded(&weaver, feed, &sample);
		sink_checkpoint(sink);
	}
	finish(&weaver);
}
