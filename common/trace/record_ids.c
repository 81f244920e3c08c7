#include "trace/record_ids.h"

#include "stream/thread_state.h"
#include "stream/timed.h"

#define KERNEL_FILE "[kernel.kallsyms]"

static const enum thread_state thread_states[SCHED_DEAD] = {
	[SCHED_UNKNOWN] = THREAD_UNKNOWN,
	[SCHED_RUNNING] = THREAD_RUNNING,
	[SCHED_RUNNABLE] = THREAD_RUNNABLE,
	[SCHED_PREEMPTED] = THREAD_RUNNABLE,
	[SCHED_SLEEPING] = THREAD_SLEEPING,
	[SCHED_DORMANT] = THREAD_SLEEPING,
	[SCHED_UNINTERRUPTIBLE] = THREAD_UNINTERRUPTIBLE,
	[SCHED_STOPPED] = THREAD_STOPPED,
};

void look_up_record_ids(struct pieces *pieces)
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
	for (size_t i = 0; i < COUNT_OF(thread_states); i++)
		pieces->sched_fields[i] =
			fields_append(dictionary, 0, KEY_SCHED,
				      intern_name(dictionary, thread_state_name(thread_states[i])));
}

static name_id number_name(struct pieces *pieces, int64_t number)
{
	char digits[NUMBER_MAX_SIZE];
	return intern_name(pieces->dictionary, text_between(digits, put_signed(digits, number)));
}

fields_id with_number(struct pieces *pieces, fields_id fields, key_id key, int64_t number)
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

/* The fields that vary most come last, so that the lists share all but their ends. */
context_id make_context(struct pieces *pieces, struct context context, name_id process,
			const struct record_key *key, const struct trace_thread *waker)
{
	bool is_marker = key->state == IS_MARKER;
	fields_id fields = is_marker ? 0 : pieces->sched_fields[key->state];
	fields = with_field(pieces, fields, KEY_PROCESS, process);
	fields = with_field(pieces, fields, KEY_CORE, pieces->core_names[key->flags & CORE_MASK]);
	fields = with_number(pieces, fields, KEY_KHZ, key->khz);
	fields = with_field(pieces, with_list(pieces, fields, key->call), KEY_QUEUE, key->queue);
	if (key->flags & IS_INFERRED)
		fields = with_text(pieces, fields, KEY_INFERRED, TEXT("waker"));
	if (key->flags & IS_BY_INTERRUPT) {
		fields = with_field(pieces, fields, KEY_WAKER, pieces->interrupt);
	} else if (key->waker) {
		fields = with_field(pieces, fields, KEY_WAKER, waker->identity_name);
		fields = with_field(pieces, fields, KEY_WAKER_TID, number_name(pieces, waker->tid));
	}
	fields = with_field(pieces, fields, KEY_MARKER, key->marker);
	context.fields =
		with_field(pieces, fields, KEY_PARTIAL, key->flags & IS_PARTIAL ? pieces->yes : 0);
	context.cpu = key->cpu_plus_one ? key->cpu_plus_one - 1 : NO_ID;
	context.event = pieces->event;
	context.kind = is_marker ? KIND_MARKER : KIND_INTERVAL;
	context.off_cpu = !is_marker && key->state > SCHED_RUNNING;
	context.preempted = key->state == SCHED_PREEMPTED;
	context.state_unknown = key->state == SCHED_UNKNOWN;
	return intern_context(pieces->dictionary, context);
}
