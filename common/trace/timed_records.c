/* The part of pieces.h that writes markers, counter values and jobs. */
#include "stream/timed.h"
#include "trace/record_ids.h"

/* Says whether nobody reads timed records. Their ends still count for what may follow. */
static bool skips_timed(struct pieces *pieces, uint64_t end)
{
	if (pieces->use == USES_ONLY_STATES)
		pieces->out.latest_end = MAX(pieces->out.latest_end, end);
	return pieces->use == USES_ONLY_STATES;
}

void pieces_write_marker(struct pieces *pieces, struct trace_thread *thread,
			 struct open_marker *marker, uint64_t end, bool is_partial)
{
	if (skips_timed(pieces, end))
		return;
	refresh_ids(pieces);
	is_partial |= marker->is_partial;
	frame_id frame = marker_frame(pieces, marker);
	struct record_key key = { .marker = pieces->use == USES_ONLY_STACKS ? 0 : marker->name.id,
				  .state = IS_MARKER,
				  .flags = is_partial ? IS_PARTIAL : 0 };
	struct sample sample = { .time = marker->begin,
				 .weight = end - marker->begin,
				 .count = 1,
				 .context = cached_context(pieces, thread, &key, NULL),
				 .depth = 1,
				 .frames = &frame };
	sample.self = marker->self;
	bool kept_its_cpu = thread->state == SCHED_RUNNING && thread->state_begin <= marker->begin;
	bool is_doubtful = marker->is_from_kernel && !is_partial && !kept_its_cpu && sample.weight;
	holdback_add(&pieces->out, &sample, (struct hold){ .is_doubtful = is_doubtful }, 0);
}

static void look_up_item(struct pieces *pieces, const struct track_item *item, struct item_ids *ids)
{
	name_id name = intern_foreign_name(pieces->dictionary, item->name);
	fields_id fields = with_field(pieces, 0, KEY_PROCESS, ids->process_name);
	fields = with_field(pieces, fields, KEY_MARKER, name);
	fields = with_text(pieces, fields, KEY_TRACK, item->track.size ? item->track : item->name);
	fields = with_text(pieces, fields, KEY_DRIVER, item->driver);
	struct frame_verdict verdict = item->verdict;
	for (size_t i = 0; item->kind == KIND_MARKER && i < TIMELINE_FIELDS; i++)
		if (verdict_field(&verdict, i)->size)
			fields = with_text(
				pieces, fields,
				known_timeline_key(pieces->dictionary, pieces->timeline_keys, i),
				*verdict_field(&verdict, i));
	struct context context = {
		.tid = item->tid,
		.pid = item->pid,
		.cpu = NO_ID,
		.event = pieces->event,
		.fields =
			with_field(pieces, fields, KEY_PARTIAL, item->is_partial ? pieces->yes : 0),
		.kind = (uint8_t)item->kind,
	};
	if (item->thread_name.size)
		context.thread_name = intern_foreign_name(pieces->dictionary, item->thread_name);
	ids->frame = frame_named(pieces, name);
	ids->context = intern_context(pieces->dictionary, context);
}

void pieces_write_again(struct pieces *pieces, const struct track_item *item, struct item_ids *ids,
			struct sample times)
{
	if (skips_timed(pieces, times.time + times.weight))
		return;
	refresh_ids(pieces);
	if (!ids->process)
		ids->process = trace_threads_process(pieces->threads, item->pid);
	name_id process_name = trace_process_name(ids->process, pieces->dictionary);
	if (dictionary_was_reset(pieces->dictionary, &ids->watch) ||
	    process_name != ids->process_name) {
		ids->process_name = process_name;
		look_up_item(pieces, item, ids);
	}
	struct sample record = times;
	record.count = record.depth = 1;
	record.context = ids->context;
	record.frames = &ids->frame;
	if (item->route == ROUTE_AT_ONCE)
		sink_sample(pieces->out.sink, &record);
	else
		holdback_add(&pieces->out, &record,
			     (struct hold){ .is_void = item->route == ROUTE_PLACEHOLDER }, 0);
}

void pieces_write_track_item(struct pieces *pieces, const struct track_item *item,
			     struct sample times)
{
	pieces_write_again(pieces, item, &(struct item_ids){ 0 }, times);
}
