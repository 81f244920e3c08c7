#include "trace/pieces.h"

#include "base/limits.h"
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

/* What tells a thread's records apart. It is compared as bytes. */
struct record_key {
	uint32_t thread, waker; /* identities, which no later epoch of the dictionary repeats */
	name_id marker, queue;
	fields_id call;
	uint32_t khz;
	uint16_t cpu_plus_one;
	uint8_t state; /* or IS_MARKER */
	uint8_t core : 2, is_partial : 1, is_inferred : 1, is_interrupt : 1, zero : 3;
};

enum { IS_MARKER = UINT8_MAX, CACHE_SIZE = 1 << 15 };

struct cached_context {
	struct record_key key;
	context_id context;
};

static void look_up_ids(struct pieces *pieces)
{
	struct dictionary *dictionary = pieces->dictionary;
	pieces->event = intern_name(dictionary, TEXT(TRACE_CLOCK));
	pieces->marker_file = intern_name(dictionary, TEXT(MARKER_FILE));
	pieces->kernel_file = intern_name(dictionary, TEXT(KERNEL_FILE));
	pieces->interrupt = intern_name(dictionary, TEXT("[interrupt]"));
	pieces->yes = intern_name(dictionary, TEXT("true"));
	pieces->empty_frame = intern_empty_frame(dictionary);
	for (size_t i = CORE_LITTLE; i <= CORE_BIG; i++)
		pieces->core_names[i] = intern_name(dictionary, nth_word(CORE_SIZE_NAMES, i));
	if (!pieces->cache)
		pieces->cache = allocate(CACHE_SIZE, sizeof(*pieces->cache));
	for (size_t i = 0; i < COUNT_OF(sched_names); i++)
		pieces->sched_fields[i] = fields_append(
			dictionary, 0, KEY_SCHED, intern_name(dictionary, text_of(sched_names[i])));
}

static inline void refresh_ids(struct pieces *pieces)
{
	if (dictionary_was_reset(pieces->dictionary, &pieces->watch))
		look_up_ids(pieces);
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

static name_id number_name(struct pieces *pieces, int64_t number)
{
	char digits[NUMBER_MAX_SIZE];
	return intern_name(pieces->dictionary, text_between(digits, put_signed(digits, number)));
}

static fields_id with_number(struct pieces *pieces, fields_id fields, key_id key, int64_t number)
{
	return number ? with_field(pieces, fields, key, number_name(pieces, number)) : fields;
}

static fields_id with_list(struct pieces *pieces, fields_id fields, fields_id more)
{
	if (!more)
		return fields;
	struct field last = *field_of(pieces->dictionary, more);
	return with_field(pieces, with_list(pieces, fields, last.previous), last.key, last.value);
}

static inline uint32_t thread_identity(struct pieces *pieces, struct trace_thread *thread)
{
	name_id name = lasting_name_id(&thread->name, pieces->dictionary);
	name_id process = trace_process_name(thread->process, pieces->dictionary);
	if (dictionary_was_reset(pieces->dictionary, &thread->identity_watch) ||
	    name != thread->identity_name || process != thread->identity_process) {
		if (!++pieces->identities) {
			memset(pieces->cache, 0, CACHE_SIZE * sizeof(*pieces->cache));
			pieces->identities++;
		}
		thread->identity = pieces->identities;
		thread->identity_name = name;
		thread->identity_process = process;
	}
	return thread->identity;
}

/* The fields that vary most come last, so that the lists share all but their ends. */
static context_id make_context(struct pieces *pieces, struct context context, name_id process,
			       const struct record_key *key, const struct trace_thread *waker)
{
	bool is_marker = key->state == IS_MARKER;
	fields_id fields = is_marker ? 0 : pieces->sched_fields[key->state];
	fields = with_field(pieces, fields, KEY_PROCESS, process);
	fields = with_field(pieces, fields, KEY_CORE, pieces->core_names[key->core]);
	fields = with_number(pieces, fields, KEY_KHZ, key->khz);
	fields = with_field(pieces, with_list(pieces, fields, key->call), KEY_QUEUE, key->queue);
	if (key->is_inferred)
		fields = with_text(pieces, fields, KEY_INFERRED, TEXT("waker"));
	if (key->is_interrupt) {
		fields = with_field(pieces, fields, KEY_WAKER, pieces->interrupt);
	} else if (key->waker) {
		fields = with_field(pieces, fields, KEY_WAKER, waker->identity_name);
		fields = with_field(pieces, fields, KEY_WAKER_TID, number_name(pieces, waker->tid));
	}
	fields = with_field(pieces, fields, KEY_MARKER, key->marker);
	context.fields = with_field(pieces, fields, KEY_PARTIAL, key->is_partial ? pieces->yes : 0);
	context.cpu = key->cpu_plus_one ? key->cpu_plus_one - 1 : NO_ID;
	context.event = pieces->event;
	context.kind = is_marker ? KIND_MARKER : KIND_INTERVAL;
	context.off_cpu = !is_marker && key->state > SCHED_RUNNING;
	context.preempted = key->state == SCHED_PREEMPTED;
	context.state_unknown = key->state == SCHED_UNKNOWN;
	return intern_context(pieces->dictionary, context);
}

/* Fast path of make_context(): one lookup in place of one for each field. */
ALWAYS_INLINE context_id cached_context(struct pieces *pieces, struct trace_thread *thread,
					struct record_key *key, const struct trace_thread *waker)
{
	key->thread = thread_identity(pieces, thread);
	uint64_t hash =
		hash_pair(((uint64_t)key->thread << 32 | key->marker) + ((uint64_t)key->call << 12),
			  ((uint64_t)key->waker << 32 | key->khz) ^
				  (uint64_t)key->cpu_plus_one << 24 ^ (uint64_t)key->state << 56);
	struct cached_context *cached = &pieces->cache[hash % CACHE_SIZE];
	if (memcmp(&cached->key, key, sizeof(*key)) != 0) {
		struct context context = { .tid = thread->tid,
					   .pid = thread->pid,
					   .thread_name = thread->identity_name };
		cached->key = *key;
		cached->context =
			make_context(pieces, context, thread->identity_process, key, waker);
	}
	return cached->context;
}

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

static inline void key_outcome(struct pieces *pieces, struct record_key *key,
			       const struct outcome *outcome)
{
	key->state = (uint8_t)outcome->state;
	if (pieces->use == USES_ONLY_STATES)
		return;
	key->is_partial = outcome->is_partial;
	key->cpu_plus_one = outcome->cpu == NO_ID ? 0 : (uint16_t)(outcome->cpu + 1);
	key->is_inferred = outcome->waker_is_inferred;
	key->is_interrupt = outcome->woken_by_interrupt;
	if (outcome->waker && !outcome->woken_by_interrupt)
		key->waker = thread_identity(pieces, outcome->waker);
	if (outcome->queue.size)
		key->queue = intern_foreign_name(pieces->dictionary, outcome->queue);
}

static inline frame_id frame_named(struct pieces *pieces, name_id name)
{
	uint32_t *known = memo_at(&pieces->marker_frames, pieces->dictionary, name);
	if (!*known)
		*known = 1 + intern_frame(
				     pieces->dictionary,
				     (struct frame){ .file = pieces->marker_file, .symbol = name });
	return *known - 1;
}

static inline frame_id marker_frame(struct pieces *pieces, struct open_marker *marker)
{
	return frame_named(pieces, lasting_name_id(&marker->name, pieces->dictionary));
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

/* Call it after build_stack(), which looks up the markers' names. */
static context_id thread_piece_context(struct pieces *pieces, struct trace_thread *thread,
				       uint64_t begin, const struct outcome *outcome)
{
	struct record_key key = {
		.marker = thread->depth ? thread->markers.items[thread->depth - 1].name.id : 0,
	};
	if (thread->calls.count || thread->lock_markers)
		key.call = call_fields(pieces, thread, begin);
	if (outcome->state == SCHED_RUNNING && thread->state == SCHED_RUNNING) {
		key.khz = thread->khz;
		key.core = thread->core & CORE_BIG;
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
		struct record_key key = { .state = (uint8_t)outcome->state };
		sample.context = cached_context(pieces, thread, &key, NULL);
		sample.frames = &pieces->empty_frame;
		sample.depth = 1;
	} else {
		hold.awaits |= describe_piece(pieces, thread, outcome, &sample);
	}
	if (pieces->has_pids && !thread->has_own_event && thread->pid == NO_ID)
		hold.awaits |= AWAITS_PID;
	hold.is_doubtful = outcome->state > SCHED_RUNNING;
	uint64_t ticket = holdback_add(&pieces->out, &sample, hold, thread->ticket);
	if (hold.awaits)
		thread->ticket = ticket;
	thread->awaits |= hold.awaits;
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
	if (!is_sure || thread->piece_begin == time || pieces->use != USES_WHOLE_TRACE)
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
	if (thread->awaits)
		settle(pieces, thread, AWAITS_OUTCOME | AWAITS_REST, outcome);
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
			add_field(pieces, held, KEY_PARTIAL, pieces->yes);
		}
	}
	pieces->condemned = holdback_last_ticket(&pieces->out);
}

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
	struct record_key key = { .marker = marker->name.id,
				  .state = IS_MARKER,
				  .is_partial = is_partial };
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
			fields = with_text(pieces, fields, timeline_key(pieces->dictionary, i),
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

void pieces_finish(struct pieces *pieces)
{
	holdback_finish(&pieces->out);
	free(pieces->stack.items);
	free(pieces->cache);
	memo_release(&pieces->marker_frames);
}
