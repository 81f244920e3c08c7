#include "input/perf/sampler.h"

void sampler_init(struct sampler *sampler, struct machine *machine,
		  const struct decode_options *options, struct sink *sink)
{
	*sampler = (struct sampler){
		.machine = machine,
		.sink = sink,
		.namer.binaries = { .description = machine->description,
				    .options = options,
				    .sink = sink },
		.user_stacks.binaries = &sampler->namer.binaries,
	};
	namer_start(&sampler->namer);
	machine->jit = jit_code_create(&sampler->namer);
}

void sampler_release(struct sampler *sampler)
{
	if (sampler->stacks)
		stack_cache_destroy(sampler->stacks);
	jit_code_destroy(sampler->machine->jit);
	namer_release(&sampler->namer);
	user_stacks_release(&sampler->user_stacks);
	deferred_release(&sampler->deferred);
	tuple_table_release(&sampler->counters);
	free(sampler->last_values.items);
	buffer_release(&sampler->name);
}

/* A thread whose name was never told is called what its recorder's own reports call it. */
static struct text name_of(struct sampler *sampler, const struct thread *thread)
{
	if (thread->name)
		return text_of(thread->name);
	if (sampler->machine->description->is_simpleperf)
		return TEXT("unknown");
	if (!thread->tid)
		return TEXT("swapper");
	sampler->name.size = 0;
	buffer_printf(&sampler->name, ":%" PRId32, thread->tid);
	return buffer_text(&sampler->name);
}

static name_id intern_thread_name(struct sampler *sampler, const struct thread *thread)
{
	struct dictionary *dictionary = sampler->namer.dictionary;
	struct text name = name_of(sampler, thread);
	name_id trimmed = intern_foreign_name(dictionary, name);
	if (!sampler->namer.binaries.options->quirks.keeps_trailing_blanks ||
	    !text_ends_with(name, " "))
		return trimmed;
	/* simpleperf keeps the space at which the kernel happened to cut a long name. */
	sampler->name.size = 0;
	if (trimmed)
		buffer_add(&sampler->name, name_text(dictionary, trimmed));
	buffer_printf(&sampler->name, "%*s", (int)(name.size - text_trim_end(name).size), "");
	return intern_name(dictionary, buffer_text(&sampler->name));
}

static context_id change_context(struct sampler *sampler, struct thread *thread,
				 const struct event *event, int64_t cpu, bool has_context)
{
	struct dictionary *dictionary = sampler->namer.dictionary;
	size_t event_index = (size_t)(event - sampler->machine->description->events.list.items);
	struct context context = EMPTY_CONTEXT;
	if (has_context) {
		context = *context_of(dictionary, thread->context);
	} else if (event->sample_type & PERF_SAMPLE_TID || event->is_summed_wait) {
		context.pid = thread->pid;
		context.tid = thread->tid;
		context.thread_name = intern_thread_name(sampler, thread);
	}
	if (!context.event || thread->context_event != event_index)
		context.event = intern_foreign_name(dictionary, text_of(event->name));
	context.cpu = cpu;
	context.off_cpu = event->is_summed_wait;
	thread->context_event = event_index;
	return thread->context = intern_context(dictionary, context);
}

static inline context_id context_for(struct sampler *sampler, struct thread *thread,
				     const struct event *event, int64_t cpu)
{
	const struct dictionary *dictionary = sampler->namer.dictionary;
	bool has_context = !dictionary_was_reset(dictionary, &thread->context_watch);
	bool is_same =
		has_context && context_of(dictionary, thread->context)->cpu == cpu &&
		event == &sampler->machine->description->events.list.items[thread->context_event];
	return is_same ? thread->context : change_context(sampler, thread, event, cpu, has_context);
}

static inline struct address_space *user_space_of(struct thread *thread,
						  const struct call_chain *chain)
{
	if (!thread->former_space || !chain->user.is_present)
		return thread->space;
	if (chain->kernel.is_present && !address_space_find(thread->space, chain->user.ip))
		return thread->former_space;
	address_space_leave(thread->former_space);
	thread->former_space = NULL;
	return thread->space;
}

/* What a counter has counted since it was last read. An inherited one counts per thread. */
static uint64_t counter_increase(struct sampler *sampler, const struct event *event, int32_t tid,
				 struct counter_value counter)
{
	uint64_t key[2] = { counter.id, event_has(event, ATTR_INHERIT) ? (uint32_t)tid : 0 };
	size_t index = tuple_table_intern(&sampler->counters, key, sizeof(key));
	ARRAY_EXTEND(sampler->last_values, index + 1);
	uint64_t last = sampler->last_values.items[index];
	sampler->last_values.items[index] = counter.value;
	return counter.value >= last ? counter.value - last : counter.value;
}

/*
 * A sample that reads its group stands for one of each event that has counted since the last.
 * simpleperf's reports weigh the sampled event by its period all the same.
 */
static void emit_counters(struct sampler *sampler, const struct event *leader,
			  const struct sample_fields *fields, struct thread *thread,
			  struct sample *sample)
{
	for (size_t i = 0; i < sample_counter_count(leader, fields); i++) {
		struct counter_value counter = sample_counter(leader, fields, i);
		const struct event *event =
			events_find(&sampler->machine->description->events, counter.id);
		if (!event)
			fail("%s: a sample reads the counter %" PRIu64
			     ", which belongs to no event",
			     sampler->machine->description->input_name, counter.id);
		if (event == leader && sampler->machine->description->is_simpleperf)
			continue;
		sample->weight = counter_increase(sampler, event, thread->tid, counter);
		sample->context = context_for(sampler, thread, event, fields->origin.cpu);
		if (sample->weight)
			sink_sample(sampler->sink, sample);
	}
}

static uint64_t start_of_wait(uint64_t end, uint64_t duration)
{
	return end >= FIRST_MADE_UP_TIME || duration > end ? NO_TIME : end - duration;
}

__attribute__((always_inline)) static inline void emit(struct sampler *sampler,
						       const struct event *event,
						       const struct sample_fields *fields,
						       struct call_chain *chain)
{
	struct machine *machine = sampler->machine;
	struct thread *thread =
		threads_get(&machine->threads, fields->origin.pid, fields->origin.tid);
	bool is_as_recorded = sampler->namer.binaries.options->quirks.keeps_periods;
	struct sample sample = { .time = fields->origin.time,
				 .weight = is_as_recorded ? fields->period
							  : event_weight(event, fields->period),
				 .count = 1 };
	if (event->is_summed_wait)
		sample.time = start_of_wait(sample.time, sample.weight);
	if (has_saved_user_stack(fields))
		user_stacks_rebuild(&sampler->user_stacks, event, fields, thread, chain);
	if (!sampler->stacks)
		sampler->stacks =
			stack_cache_create(&sampler->namer, machine->jit, machine->kernel_space);

	sink_checkpoint(sampler->sink);
	struct address_space *space = user_space_of(thread, chain);
	bool has_counters = fields->counters.count && sample_counter_count(event, fields);
	if (sink_needs_callers(sampler->sink, &sample) || sampler->has_waits || has_counters ||
	    has_saved_user_stack(fields) ||
	    !stack_cache_name_leaf(sampler->stacks, chain, thread, space, &sample))
		stack_cache_name(sampler->stacks, chain, thread, space, &sample);
	bool is_simpleperf = machine->description->is_simpleperf;
	if (!has_counters || is_simpleperf) {
		sample.context = context_for(sampler, thread, event, fields->origin.cpu);
		sink_sample(sampler->sink, &sample);
	}
	if (has_counters && !(is_simpleperf && is_as_recorded))
		emit_counters(sampler, event, fields, thread, &sample);
}

/* Returns the sample's event, or NULL when the record is too short. */
__attribute__((always_inline)) static inline const struct event *parse(struct sampler *sampler,
								       const struct record *record,
								       struct sample_fields *fields,
								       struct call_chain *chain)
{
	struct description *description = sampler->machine->description;
	const struct event *event = events_owner(&description->events, record);
	if (!parse_sample(event, record, fields))
		return NULL;
	call_chain_of(fields, description->is_simpleperf, chain);
	return event;
}

bool sampler_add(struct sampler *sampler, const struct record *record)
{
	struct sample_fields fields;
	struct call_chain chain;
	const struct event *event = parse(sampler, record, &fields, &chain);
	if (!event)
		return false;
	if (chain.user_is_deferred && deferred_hold(&sampler->deferred, fields.origin.tid, record))
		return true;
	sampler->stackless_count += chain.user_is_deferred;
	emit(sampler, event, &fields, &chain);
	return true;
}

/* Gives `user` to the samples with this cookie, and releases `held`. */
static void emit_held(struct sampler *sampler, struct buffer held, uint64_t cookie,
		      struct chain_part user)
{
	struct cursor in = cursor_over(buffer_text(&held));
	for (struct record record; deferred_next(&in, &record);) {
		struct sample_fields fields;
		struct call_chain chain;
		const struct event *event = parse(sampler, &record, &fields, &chain);
		if (!event)
			continue;
		if (user.is_present && chain.cookie == cookie)
			chain.user = user;
		else
			sampler->stackless_count++;
		emit(sampler, event, &fields, &chain);
	}
	buffer_release(&held);
}

bool sampler_add_deferred_chain(struct sampler *sampler, const struct record *record)
{
	struct events *events = &sampler->machine->description->events;
	struct cursor in = cursor_over(record->body);
	uint64_t cookie = cursor_u64(&in);
	struct words addresses = cursor_words(&in, cursor_u64(&in));
	int32_t tid = record_origin(events_owner(events, record), record).tid;
	if (!in.bad)
		emit_held(sampler, deferred_take(&sampler->deferred, tid), cookie,
			  chain_part_of(addresses));
	return !in.bad;
}

void sampler_end_thread(struct sampler *sampler, int32_t tid)
{
	emit_held(sampler, deferred_take(&sampler->deferred, tid), 0, (struct chain_part){ 0 });
}

void sampler_finish(struct sampler *sampler)
{
	while (sampler->deferred.bytes)
		emit_held(sampler, deferred_take_any(&sampler->deferred), 0,
			  (struct chain_part){ 0 });
	if (sampler->stackless_count)
		warning("%s: the deferred user stacks of %" PRIu64
			" samples never came, so those have only kernel frames",
			sampler->machine->description->input_name, sampler->stackless_count);
	user_stacks_report(&sampler->user_stacks);
	jit_code_report(sampler->machine->jit);
}
