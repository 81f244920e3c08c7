/* A thread's intervals: cutting them, and amending those that are held back. */
#include "trace/pieces.h"

#include "base/limits.h"
#include "trace/record_ids.h"

static const struct outcome unknown_outcome = { .is_partial = true, .cpu = NO_ID };

/* The binder call and the lock that the thread has waited for since `begin`. */
static fields_id call_fields(struct pieces *pieces, const struct trace_thread *thread,
			     uint64_t begin)
{
	fields_id fields = 0;
	const struct binder_call *call = trace_thread_call(thread);
	if (call && call->begin <= begin) {
		fields = with_field(pieces, 0, KEY_SERVER,
				    trace_process_name(call->server, pieces->dictionary));
		fields = with_number(pieces, fields, KEY_SERVER_PID, call->server->pid);
	}
	struct text owner = { 0 };
	int64_t owner_tid = 0;
	for (size_t i = 0; thread->lock_markers && i < thread->depth; i++) {
		const struct open_marker *marker = &thread->markers.items[i];
		owner = marker->owner.size ? marker->owner : owner;
		owner_tid = marker->owner_tid ? marker->owner_tid : owner_tid;
	}
	return with_number(pieces, with_text(pieces, fields, KEY_OWNER, owner), KEY_OWNER_TID,
			   owner_tid);
}

ALWAYS_INLINE void key_outcome(struct pieces *pieces, struct record_key *key,
			       const struct outcome *outcome)
{
	key->state = (uint8_t)outcome->state;
	if (reads_few_fields(pieces->use))
		return;
	key->flags |= (uint8_t)((outcome->is_partial ? IS_PARTIAL : 0) |
				(outcome->waker_is_inferred ? IS_INFERRED : 0) |
				(outcome->woken_by_interrupt ? IS_BY_INTERRUPT : 0));
	key->cpu_plus_one = outcome->cpu == NO_ID ? 0 : (uint16_t)(outcome->cpu + 1);
	if (outcome->waker && !outcome->woken_by_interrupt)
		key->waker = thread_identity(pieces, outcome->waker);
	if (outcome->queue.size)
		key->queue = intern_foreign_name(pieces->dictionary, outcome->queue);
}

static frame_id reason_frame(struct pieces *pieces, struct trace_thread *thread)
{
	struct frame frame = { .file = pieces->kernel_file };
	frame.symbol = lasting_name_id(&thread->reason, pieces->dictionary);
	return intern_frame(pieces->dictionary, frame);
}

/* Fills in the sample's frames, which last until the next call. */
static void build_stack(struct pieces *pieces, struct trace_thread *thread,
			const struct interval_detail *detail, struct sample *sample)
{
	size_t leaves = detail ? MIN(detail->depth, LIMIT_STACK_DEPTH - thread->depth) : 0;
	size_t depth = leaves + thread->depth;
	frame_list *stack = &pieces->stack;
	ARRAY_RESERVE(*stack, depth + 1);
	stack->items[0] = pieces->empty_frame;
	for (size_t i = 0; i < leaves; i++)
		stack->items[i] = detail->frames[i];
	for (size_t i = 0; i < thread->depth; i++)
		stack->items[depth - 1 - i] = marker_frame(pieces, &thread->markers.items[i]);
	sample->depth = (uint32_t)MAX(depth, 1);
	sample->frames = stack->items;
}

ALWAYS_INLINE context_id state_context(struct pieces *pieces, struct trace_thread *thread,
				       const struct outcome *outcome)
{
	struct record_key key = { .state = (uint8_t)outcome->state };
	return cached_context(pieces, thread, &key, NULL);
}

/* Call it after build_stack(), which looks up the markers' names. */
static context_id thread_piece_context(struct pieces *pieces, struct trace_thread *thread,
				       uint64_t begin, const struct outcome *outcome)
{
	if (pieces->use == USES_ONLY_STACKS)
		return state_context(pieces, thread, outcome);
	struct record_key key = {
		.marker = thread->depth ? thread->markers.items[thread->depth - 1].name.id : 0,
	};
	if (thread->calls.count || thread->lock_markers)
		key.call = call_fields(pieces, thread, begin);
	if (outcome->state == SCHED_RUNNING && thread->state == SCHED_RUNNING) {
		key.khz = thread->khz;
		key.flags = (uint8_t)thread->core;
	}
	key_outcome(pieces, &key, outcome);
	return cached_context(pieces, thread, &key, outcome->waker);
}

static fields_id with_overrides(struct pieces *pieces, fields_id fields, fields_id overrides)
{
	if (!overrides)
		return fields;
	struct field last = *field_of(pieces->dictionary, overrides);
	fields = with_overrides(pieces, fields, last.previous);
	if (fields_find(pieces->dictionary, fields, last.key))
		fields = fields_without(pieces->dictionary, fields, last.key);
	return with_field(pieces, fields, last.key, last.value);
}

/* Gives it its stack and context, and returns what it still awaits. */
static uint8_t describe_piece(struct pieces *pieces, struct trace_thread *thread,
			      const struct outcome *outcome, struct sample *sample)
{
	build_stack(pieces, thread, outcome->detail, sample);
	sample->context = thread_piece_context(pieces, thread, sample->time, outcome);
	if (!outcome->detail)
		return outcome->state == SCHED_UNINTERRUPTIBLE || outcome->state == SCHED_DORMANT
			       ? AWAITS_REASON
			       : 0;
	struct context context = *context_of(pieces->dictionary, sample->context);
	context.fields = with_overrides(pieces, context.fields, outcome->detail->fields);
	sample->context = intern_context(pieces->dictionary, context);
	return 0;
}

static void write_piece(struct pieces *pieces, struct trace_thread *thread, uint64_t end,
			const struct outcome *outcome, struct hold hold)
{
	struct sample sample = { .time = thread->piece_begin,
				 .weight = end - thread->piece_begin,
				 .count = !thread->continues_piece };
	thread->piece_begin = end;
	thread->continues_piece = false;
	if (!sample.weight || !thread->tid)
		return;
	thread->has_pieces = true;
	if (pieces->use == USES_ONLY_TIMED) {
		pieces->out.latest_end = end;
		return;
	}
	refresh_ids(pieces);
	if (pieces->use == USES_ONLY_STATES) {
		sample.context = state_context(pieces, thread, outcome);
		sample.frames = &pieces->empty_frame;
		sample.depth = 1;
	} else {
		hold.awaits |= describe_piece(pieces, thread, outcome, &sample);
	}
	if (pieces->has_pids && !thread->has_own_event && thread->pid == NO_ID)
		hold.awaits |= AWAITS_PID;
	if (pieces->use == USES_ONLY_STATES && !hold.awaits && !pieces->out.is_paused) {
		holdback_add_to_sum(&pieces->out, &sample);
		return;
	}
	hold.is_doubtful = outcome->state > SCHED_RUNNING;
	uint64_t position = holdback_add(&pieces->out, &sample, hold, thread->held_position);
	if (hold.awaits)
		thread->held_position = position;
	thread->awaits |= hold.awaits;
}

/* Time outside markers is written only if the thread turns out to have scheduler events. */
static void cut_unscheduled(struct pieces *pieces, struct trace_thread *thread, uint64_t time,
			    bool is_partial)
{
	if (thread->awaits & AWAITS_SCHEDULER &&
	    !holdback_find(&pieces->out, thread->held_position)) {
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
	thread->continues_piece = false;
}

static struct outcome state_so_far(const struct trace_thread *thread)
{
	return (struct outcome){ .state = thread->state,
				 .is_partial = trace_thread_is_partial(thread),
				 .cpu = thread->cpu };
}

static void settle(struct pieces *pieces, struct trace_thread *thread, uint8_t what,
		   const struct outcome *outcome);

static void cut(struct pieces *pieces, struct trace_thread *thread, uint64_t time, bool is_quiet)
{
	if (!thread->is_scheduled) {
		cut_unscheduled(pieces, thread, time, false);
		return;
	}
	struct outcome so_far = state_so_far(thread);
	struct hold hold = { .awaits = thread->state > SCHED_RUNNING ? AWAITS_OUTCOME
				       : is_quiet		     ? AWAITS_REST
								     : 0 };
	if (!is_quiet && thread->awaits & AWAITS_REST)
		settle(pieces, thread, AWAITS_REST, &so_far);
	write_piece(pieces, thread, time, &so_far, hold);
}

void pieces_cut(struct pieces *pieces, struct trace_thread *thread, uint64_t time)
{
	cut(pieces, thread, time, false);
}

/* While the state is in doubt a cut could change what the piece turns out to be, so none is made.
 */
void pieces_cut_quietly(struct pieces *pieces, struct trace_thread *thread, uint64_t time)
{
	bool is_sure = thread->is_scheduled ? thread->state && !thread->follows_loss
					    : !pieces->has_switches && thread->depth;
	bool has_stacks = pieces->use == USES_WHOLE_TRACE || pieces->use == USES_ONLY_STACKS;
	if (!is_sure || thread->piece_begin == time || !has_stacks)
		return;
	cut(pieces, thread, time, true);
	thread->continues_piece = true;
}

static fields_id kept_call_fields(struct pieces *pieces, fields_id fields)
{
	fields_id kept = 0;
	for (key_id key = KEY_SERVER; key <= KEY_OWNER_TID; key++)
		kept = with_field(pieces, kept, key, fields_find(pieces->dictionary, fields, key));
	return kept;
}

static void set_outcome(struct pieces *pieces, struct held_sample *held,
			const struct outcome *outcome)
{
	struct context context = *context_of(pieces->dictionary, held->sample.context);
	struct record_key key = {
		.marker = fields_find(pieces->dictionary, context.fields, KEY_MARKER),
		.call = kept_call_fields(pieces, context.fields),
	};
	key_outcome(pieces, &key, outcome);
	held->sample.context = make_context(
		pieces, context, fields_find(pieces->dictionary, context.fields, KEY_PROCESS), &key,
		outcome->waker);
	if (outcome->state == SCHED_UNKNOWN)
		held->hold.awaits &= (uint8_t) ~(AWAITS_OUTCOME | AWAITS_REASON);
}

static void add_field(struct pieces *pieces, struct held_sample *held, key_id key, name_id value)
{
	struct context context = *context_of(pieces->dictionary, held->sample.context);
	if (fields_find(pieces->dictionary, context.fields, key))
		return;
	context.fields = with_field(pieces, context.fields, key, value);
	held->sample.context = intern_context(pieces->dictionary, context);
}

static void match_rest(struct pieces *pieces, struct trace_thread *thread, struct held_sample *held,
		       const struct outcome *outcome)
{
	if (outcome->state != SCHED_RUNNING)
		set_outcome(pieces, held, outcome);
	else if (outcome->is_partial)
		add_field(pieces, held, KEY_PARTIAL, pieces->yes);
	struct context context = *context_of(pieces->dictionary, held->sample.context);
	name_id name = lasting_name_id(&thread->name, pieces->dictionary);
	if (context.thread_name == name && context.pid == thread->pid)
		return;
	context.thread_name = name;
	context.pid = thread->pid;
	held->sample.context = intern_context(pieces->dictionary, context);
}

static void amend(struct pieces *pieces, struct trace_thread *thread, struct held_sample *held,
		  uint8_t what, const struct outcome *outcome)
{
	if (what & AWAITS_OUTCOME)
		set_outcome(pieces, held, outcome);
	if (what & AWAITS_REST)
		match_rest(pieces, thread, held, outcome);
	if (what & AWAITS_SCHEDULER && thread->is_scheduled) {
		set_outcome(pieces, held, &unknown_outcome);
		held->hold.is_void = false;
	}
	if (what & AWAITS_REASON && thread->reason.text.size)
		holdback_add_leaf(&pieces->out, held, reason_frame(pieces, thread));
	if (what & AWAITS_REASON && thread->reason_is_iowait)
		add_field(pieces, held, KEY_IOWAIT, pieces->yes);
	if (what & AWAITS_PID) {
		struct context context = *context_of(pieces->dictionary, held->sample.context);
		context.pid = thread->pid;
		held->sample.context = intern_context(pieces->dictionary, context);
		add_field(pieces, held, KEY_PROCESS,
			  trace_process_name(thread->process, pieces->dictionary));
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
	uint64_t *link = &thread->held_position;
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
	if (thread->awaits)
		settle(pieces, thread, AWAITS_OUTCOME | AWAITS_REST, outcome);
	write_piece(pieces, thread, time, outcome, (struct hold){ 0 });
}

void pieces_doubt_held(struct pieces *pieces)
{
	refresh_ids(pieces);
	uint64_t position = holdback_last_position(&pieces->out);
	for (struct held_sample *held;
	     position > pieces->doubted && (held = holdback_find(&pieces->out, position));
	     position--) {
		struct context context = *context_of(pieces->dictionary, held->sample.context);
		if (held->hold.is_doubtful && context.kind == KIND_INTERVAL) {
			set_outcome(pieces, held, &unknown_outcome);
		} else if (held->hold.is_doubtful) {
			add_field(pieces, held, KEY_PARTIAL, pieces->yes);
		}
	}
	pieces->doubted = holdback_last_position(&pieces->out);
}

void pieces_finish(struct pieces *pieces)
{
	holdback_finish(&pieces->out);
	free(pieces->stack.items);
	free(pieces->cache);
	memo_release(&pieces->marker_frames);
}
