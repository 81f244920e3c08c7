#include "trace/pieces.h"

#include "stream/fields.h"
#include "stream/timed.h"

#define KERNEL_FILE "[kernel.kallsyms]"

static const char *const sched_names[SCHED_DEAD] = {
	[SCHED_UNKNOWN] = "unknown",
	[SCHED_RUNNING] = "running",
	[SCHED_RUNNABLE] = "runnable",
	[SCHED_PREEMPTED] = "runnable",
	[SCHED_SLEEPING] = "sleeping",
	[SCHED_DORMANT] = "sleeping",
	[SCHED_UNINTERRUPTIBLE] = "uninterruptible",
	[SCHED_STOPPED] = "stopped",
};

static const struct outcome unknown_outcome = { .is_partial = true, .cpu = NO_ID };

static void refresh_ids(struct pieces *pieces)
{
	struct dictionary *dictionary = pieces->dictionary;
	if (!dictionary_was_reset(dictionary, &pieces->watch))
		return;
	pieces->event = intern_name(dictionary, TEXT(TRACE_CLOCK));
	pieces->marker_file = intern_name(dictionary, TEXT(MARKER_FILE));
	pieces->kernel_file = intern_name(dictionary, TEXT(KERNEL_FILE));
	pieces->interrupt = intern_name(dictionary, TEXT("[interrupt]"));
	pieces->yes = intern_name(dictionary, TEXT("true"));
	pieces->empty_frame = intern_empty_frame(dictionary);
	for (size_t i = 0; i < COUNT_OF(sched_names); i++)
		pieces->sched_fields[i] = fields_append(
			dictionary, 0, KEY_SCHED, intern_name(dictionary, text_of(sched_names[i])));
}

static fields_id with_field(struct pieces *pieces, fields_id fields, key_id key, name_id value)
{
	return value ? fields_append(pieces->dictionary, fields, key, value) : fields;
}

static fields_id with_text(struct pieces *pieces, fields_id fields, key_id key, struct text value)
{
	if (!value.size)
		return fields;
	return with_field(pieces, fields, key, intern_foreign_name(pieces->dictionary, value));
}

static fields_id with_waker(struct pieces *pieces, fields_id fields, struct trace_thread *waker)
{
	if (dictionary_was_reset(pieces->dictionary, &waker->tid_watch)) {
		char digits[NUMBER_MAX_SIZE];
		struct text tid = text_between(digits, put_signed(digits, waker->tid));
		waker->tid_name = intern_name(pieces->dictionary, tid);
	}
	fields = with_field(pieces, fields, KEY_WAKER,
			    lasting_name_id(&waker->name, pieces->dictionary));
	return with_field(pieces, fields, KEY_WAKER_TID, waker->tid_name);
}

/* `context` says whose piece it is. */
static context_id piece_context(struct pieces *pieces, struct context context, name_id marker,
				const struct outcome *outcome)
{
	fields_id fields = pieces->sched_fields[outcome->state];
	if (outcome->woken_by_interrupt)
		fields = with_field(pieces, fields, KEY_WAKER, pieces->interrupt);
	else if (outcome->waker)
		fields = with_waker(pieces, fields, outcome->waker);
	fields = with_field(pieces, fields, KEY_MARKER, marker);
	context.fields =
		with_field(pieces, fields, KEY_PARTIAL, outcome->is_partial ? pieces->yes : 0);
	context.cpu = outcome->cpu;
	context.state_unknown = outcome->state == SCHED_UNKNOWN;
	context.off_cpu = !context.state_unknown && outcome->state != SCHED_RUNNING;
	context.preempted = outcome->state == SCHED_PREEMPTED;
	return intern_context(pieces->dictionary, context);
}

static struct context thread_context(struct pieces *pieces, struct trace_thread *thread,
				     enum sample_kind kind)
{
	return (struct context){ .tid = thread->tid,
				 .pid = thread->pid,
				 .cpu = NO_ID,
				 .event = pieces->event,
				 .thread_name = lasting_name_id(&thread->name, pieces->dictionary),
				 .kind = (uint8_t)kind };
}

static frame_id frame_named(struct pieces *pieces, name_id name)
{
	return intern_frame(pieces->dictionary,
			    (struct frame){ .file = pieces->marker_file, .symbol = name });
}

static frame_id marker_frame(struct pieces *pieces, struct open_marker *marker)
{
	if (dictionary_was_reset(pieces->dictionary, &marker->frame_watch))
		marker->frame =
			frame_named(pieces, lasting_name_id(&marker->name, pieces->dictionary));
	return marker->frame;
}

static frame_id reason_frame(struct pieces *pieces, struct trace_thread *thread)
{
	struct frame frame = { .file = pieces->kernel_file };
	frame.symbol = lasting_name_id(&thread->reason, pieces->dictionary);
	return intern_frame(pieces->dictionary, frame);
}

static void write_piece(struct pieces *pieces, struct trace_thread *thread, uint64_t end,
			const struct outcome *outcome, struct hold hold)
{
	uint64_t begin = thread->piece_begin;
	thread->piece_begin = end;
	if (begin == end)
		return;
	refresh_ids(pieces);
	frame_list *stack = &pieces->stack;
	ARRAY_RESERVE(*stack, thread->depth + 1);
	stack->items[0] = pieces->empty_frame;
	for (size_t i = 0; i < thread->depth; i++)
		stack->items[thread->depth - 1 - i] =
			marker_frame(pieces, &thread->markers.items[i]);
	name_id marker = thread->depth ? thread->markers.items[thread->depth - 1].name.id : 0;
	struct context context = thread_context(pieces, thread, KIND_INTERVAL);
	struct sample sample = { .time = begin,
				 .weight = end - begin,
				 .count = 1,
				 .context = piece_context(pieces, context, marker, outcome),
				 .depth = (uint32_t)MAX(thread->depth, 1),
				 .frames = stack->items };

	if (outcome->state == SCHED_UNINTERRUPTIBLE || outcome->state == SCHED_DORMANT)
		hold.awaits |= AWAITS_REASON;
	if (pieces->has_pids && !thread->has_own_event && thread->pid == NO_ID)
		hold.awaits |= AWAITS_PID;
	hold.is_doubtful = outcome->state > SCHED_RUNNING;
	uint64_t ticket = holdback_add(&pieces->out, &sample, hold, thread->ticket);
	if (hold.awaits)
		thread->ticket = ticket;
	thread->awaits |= hold.awaits;
	thread->has_pieces = true;
}

/* Time outside markers is written only if the thread turns out to have scheduler events. */
static void cut_unscheduled(struct pieces *pieces, struct trace_thread *thread, uint64_t time,
			    bool is_partial)
{
	if (thread->awaits & AWAITS_SCHEDULER && !holdback_find(&pieces->out, thread->ticket)) {
		thread->is_unscheduled = true;
		pieces_settle(pieces, thread, AWAITS_SCHEDULER);
	}
	struct outcome outcome = { .is_partial = is_partial, .cpu = NO_ID };
	struct hold hold = { .is_void = !thread->depth };
	if (pieces->has_switches && !thread->is_unscheduled)
		hold.awaits = AWAITS_SCHEDULER;
	if (thread->depth || (hold.awaits && thread->has_pieces))
		write_piece(pieces, thread, time, &outcome, hold);
	thread->piece_begin = time;
}

void pieces_cut(struct pieces *pieces, struct trace_thread *thread, uint64_t time)
{
	if (!thread->is_scheduled) {
		cut_unscheduled(pieces, thread, time, false);
		return;
	}
	struct outcome so_far = { .state = thread->state,
				  .is_partial = trace_thread_is_partial(thread),
				  .cpu = thread->cpu };
	struct hold hold = { .awaits = thread->state > SCHED_RUNNING ? AWAITS_OUTCOME : 0 };
	write_piece(pieces, thread, time, &so_far, hold);
}

static void set_outcome(struct pieces *pieces, struct held_sample *held,
			const struct outcome *outcome)
{
	struct context context = *context_of(pieces->dictionary, held->sample.context);
	name_id marker = fields_find(pieces->dictionary, context.fields, KEY_MARKER);
	held->sample.context = piece_context(pieces, context, marker, outcome);
	if (outcome->state == SCHED_UNKNOWN)
		held->hold.awaits &= (uint8_t) ~(AWAITS_OUTCOME | AWAITS_REASON);
}

static void amend(struct pieces *pieces, struct trace_thread *thread, struct held_sample *held,
		  uint8_t what, const struct outcome *outcome)
{
	if (what & AWAITS_OUTCOME)
		set_outcome(pieces, held, outcome);
	if (what & AWAITS_SCHEDULER && thread->is_scheduled) {
		set_outcome(pieces, held, &unknown_outcome);
		held->hold.is_void = false;
	}
	if (what & AWAITS_REASON && thread->reason.text.size)
		holdback_add_leaf(&pieces->out, held, reason_frame(pieces, thread));
	if (what & AWAITS_PID) {
		struct context context = *context_of(pieces->dictionary, held->sample.context);
		context.pid = thread->pid;
		held->sample.context = intern_context(pieces->dictionary, context);
	}
	held->hold.awaits &= (uint8_t)~what;
}

/* Those that then await nothing leave the thread's chain. */
static void settle(struct pieces *pieces, struct trace_thread *thread, uint8_t what,
		   const struct outcome *outcome)
{
	if (!(thread->awaits & what))
		return;
	refresh_ids(pieces);
	uint64_t *link = &thread->ticket;
	for (struct held_sample *held; (held = holdback_find(&pieces->out, *link));) {
		amend(pieces, thread, held, held->hold.awaits & what, outcome);
		if (held->hold.awaits)
			link = &held->older;
		else
			*link = held->older;
	}
	thread->awaits &= (uint8_t)~what;
}

void pieces_settle(struct pieces *pieces, struct trace_thread *thread, uint8_t what)
{
	settle(pieces, thread, what, &unknown_outcome);
}

void pieces_end_state(struct pieces *pieces, struct trace_thread *thread, uint64_t time,
		      const struct outcome *outcome)
{
	if (!thread->is_scheduled) {
		cut_unscheduled(pieces, thread, time, outcome->is_partial);
		return;
	}
	settle(pieces, thread, AWAITS_OUTCOME, outcome);
	write_piece(pieces, thread, time, outcome, (struct hold){ 0 });
}

void pieces_condemn(struct pieces *pieces)
{
	refresh_ids(pieces);
	uint64_t ticket = holdback_last_ticket(&pieces->out);
	for (struct held_sample *held;
	     ticket > pieces->condemned && (held = holdback_find(&pieces->out, ticket)); ticket--) {
		struct context context = *context_of(pieces->dictionary, held->sample.context);
		if (held->hold.is_doubtful && context.kind == KIND_INTERVAL) {
			set_outcome(pieces, held, &unknown_outcome);
		} else if (held->hold.is_doubtful) {
			context.fields =
				with_field(pieces, context.fields, KEY_PARTIAL, pieces->yes);
			held->sample.context = intern_context(pieces->dictionary, context);
		}
	}
	pieces->condemned = holdback_last_ticket(&pieces->out);
}

static void write_timed(struct pieces *pieces, struct sample sample, struct context context,
			frame_id frame, struct hold hold)
{
	sample.count = sample.depth = 1;
	sample.frames = &frame;
	sample.context = intern_context(pieces->dictionary, context);
	holdback_add(&pieces->out, &sample, hold, 0);
}

void pieces_write_marker(struct pieces *pieces, struct trace_thread *thread,
			 struct open_marker *marker, uint64_t end, bool is_partial)
{
	refresh_ids(pieces);
	is_partial |= marker->is_partial;
	frame_id frame = marker_frame(pieces, marker);
	struct context context = thread_context(pieces, thread, KIND_MARKER);
	context.fields = with_field(pieces, with_field(pieces, 0, KEY_MARKER, marker->name.id),
				    KEY_PARTIAL, is_partial ? pieces->yes : 0);
	struct sample sample = { .time = marker->begin, .weight = end - marker->begin };
	sample.self = marker->self;
	bool kept_its_cpu = thread->state == SCHED_RUNNING && thread->state_begin <= marker->begin;
	bool is_doubtful = marker->is_from_kernel && !is_partial && !kept_its_cpu && sample.weight;
	write_timed(pieces, sample, context, frame, (struct hold){ .is_doubtful = is_doubtful });
}

void pieces_write_track_item(struct pieces *pieces, const struct track_item *item,
			     struct sample times)
{
	refresh_ids(pieces);
	name_id name = intern_foreign_name(pieces->dictionary, item->name);
	fields_id fields = with_field(pieces, 0, KEY_MARKER, name);
	fields = with_text(pieces, fields, KEY_TRACK, item->track.size ? item->track : item->name);
	fields = with_text(pieces, fields, KEY_PRESENT, item->verdict.present);
	fields = with_text(pieces, fields, KEY_JANK, item->verdict.jank);
	fields = with_text(pieces, fields, KEY_SURFACE, item->verdict.surface);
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
	write_timed(pieces, times, context, frame_named(pieces, name), (struct hold){ 0 });
}

void pieces_finish(struct pieces *pieces)
{
	holdback_finish(&pieces->out);
	free(pieces->stack.items);
}
