/*
 * A reader gives each interval at its end, after the samples in it. So items wait here, and go to
 * the joiner when no interval that is still to come can have a sample among them. If that takes
 * more than the sink's memory, the rest wait in TMPDIR until the end.
 */
#include "input/join/own_trace.h"

#include "input/join/inner_sink.h"
#include "input/join/joiner.h"
#include "input/sink/ordering.h"
#include "stream/importer.h"
#include "stream/record.h"
#include "trace/clocks.h"

/* In ns. */
enum {
	RELEASE_INTERVAL = 125000000,
	/* Samples that lie in no interval this long after the last of them never will. */
	LONGEST_SILENCE = 2000000000,
};

/* The times of a thread's samples that no interval has reached yet. */
struct unmatched {
	uint64_t first, last;
	bool is_listed;
};

struct own_trace {
	struct sink *sink;
	const char *input;
	bool needs_states;     /* the reader of a perf.data says by itself what it lacks */
	bool has_scheduler;    /* a perf.data has begun to give its events */
	struct joiner *joiner; /* NULL while nothing is being joined */

	struct recorded_threads threads;
	struct memo kinds; /* by context: twice the thread's index, plus 1, plus 1 for a wait */
	ARRAY(struct unmatched) unmatched; /* by thread */
	ARRAY(uint32_t) listed;
	struct importer importer;
	struct ordering held;
	uint64_t sample_lateness, latest_sample, latest_end, next_release;
};

void fail_for_lack_of_scheduler(const char *input)
{
	fail("%s holds no scheduler events; --sched takes a perf.data or a Perfetto trace that has "
	     "them, and --trace a trace that was recorded beside it",
	     input);
}

static void deliver(void *receiver, const struct sink_moment *moment)
{
	joiner_add(((struct own_trace *)receiver)->joiner, moment->time, &moment->sample);
}

static bool begin(void *owner, const struct recording_meta *meta, struct text meta_info)
{
	struct own_trace *own = owner;
	if (own->needs_states && !meta->has_states)
		fail_for_lack_of_scheduler(own->input);
	if (!own->has_scheduler && !(meta->has_states && meta->event_count > 1))
		return false;
	own->joiner = joiner_create(own->sink, meta_info, own->input, &own->threads);
	own->held =
		(struct ordering){ .order = meta->order == ORDER_NONE ? ORDER_NONE : ORDER_PROMISED,
				   .sort_bytes = DEFAULT_SORT_BYTES,
				   .dictionary = sink_dictionary(own->sink),
				   .deliver = deliver,
				   .receiver = own };
	own->sample_lateness = meta->order == ORDER_NEARLY ? NEARLY_LATENESS : 0;
	sink_add_holder(own->sink, (struct id_holder){ backlog_visit, &own->held.backlog });
	return true;
}

/* The earliest sample whose interval is still to come. */
static uint64_t first_unmatched(struct own_trace *own)
{
	uint64_t first = NO_TIME;
	size_t kept = 0;
	for (size_t i = 0; i < own->listed.count; i++) {
		struct unmatched *unmatched = &own->unmatched.items[own->listed.items[i]];
		unmatched->is_listed = unmatched->first <= unmatched->last &&
				       unmatched->last + LONGEST_SILENCE > own->latest_end;
		if (!unmatched->is_listed)
			continue;
		first = MIN(first, unmatched->first);
		own->listed.items[kept++] = own->listed.items[i];
	}
	own->listed.count = kept;
	return first;
}

static void release(struct own_trace *own)
{
	/* Wait samples are given early, and one may be recorded a little after its switch. */
	uint64_t lateness = own->sample_lateness + RELEASE_INTERVAL / 8;
	uint64_t time =
		MIN(own->latest_end, own->latest_sample - MIN(own->latest_sample, lateness));
	if (time < own->next_release)
		return;
	own->next_release = time + MIN(RELEASE_INTERVAL, NO_TIME - time);
	time = MIN(time, first_unmatched(own));
	if (time)
		ordering_promise(&own->held, time - 1);
}

static void hold(struct own_trace *own, uint64_t time, const struct sample *item)
{
	ordering_add(&own->held, &(struct sink_moment){ .time = time, .sample = *item });
	release(own);
}

static void note_unmatched(struct own_trace *own, uint32_t thread, uint64_t time)
{
	ARRAY_EXTEND(own->unmatched, (size_t)thread + 1);
	struct unmatched *unmatched = &own->unmatched.items[thread];
	if (!unmatched->is_listed)
		ARRAY_PUSH(own->listed, thread);
	if (!unmatched->is_listed || unmatched->first > unmatched->last)
		*unmatched = (struct unmatched){ time, time, true };
	unmatched->first = MIN(unmatched->first, time);
	unmatched->last = MAX(unmatched->last, time);
}

static void take_sample(struct own_trace *own, const struct sample *sample)
{
	const struct dictionary *dictionary = sink_dictionary(own->sink);
	const struct context *context = context_of(dictionary, sample->context);
	uint32_t *kind = memo_at(&own->kinds, dictionary, sample->context);
	if (!*kind)
		*kind = 1 + is_wait_sample(dictionary, sample) +
			2 * recorded_add(&own->threads, context->tid, context->pid,
					 name_text(dictionary, context->thread_name));
	bool is_wait = (*kind - 1) % 2;
	if (!is_wait && !own->threads.first_weight)
		own->threads.first_weight = sample->weight;
	uint64_t time = sample->time == NO_TIME ? 0 : sample->time;
	own->latest_sample = MAX(own->latest_sample, time);
	if (time && !is_wait && context->tid > 0)
		note_unmatched(own, (*kind - 1) / 2, time);
	hold(own, is_wait ? time - MIN(time, WAIT_SAMPLE_LEAD) : time + 1, sample);
}

static void take_traced(struct own_trace *own, const struct sample *item)
{
	const struct context *context = context_of(sink_dictionary(own->sink), item->context);
	uint64_t end = sample_end(sink_dictionary(own->sink), item);
	const struct recorded_thread *thread =
		context->kind == KIND_INTERVAL ? recorded_find(&own->threads, context->tid) : NULL;
	if (thread && (size_t)(thread - own->threads.list.items) < own->unmatched.count) {
		struct unmatched *unmatched =
			&own->unmatched.items[thread - own->threads.list.items];
		unmatched->first = MAX(unmatched->first, end);
	}
	own->latest_end = MAX(own->latest_end, end);
	/* A trace's own samples come in order with its intervals. */
	if (!own->has_scheduler)
		own->latest_sample = own->latest_end;
	hold(own, is_running_interval(context) ? item->time : end, item);
}

static void take(void *owner, const struct sample *item)
{
	struct own_trace *own = owner;
	if (context_of(sink_dictionary(own->sink), item->context)->kind == KIND_SAMPLED)
		take_sample(own, item);
	else
		take_traced(own, item);
}

static void checkpoint(void *receiver)
{
	sink_checkpoint(((struct own_trace *)receiver)->sink);
}

static void end(void *owner)
{
	struct own_trace *own = owner;
	ordering_drain(&own->held, checkpoint);
	sink_remove_holder(own->sink, &own->held.backlog);
	joiner_finish(own->joiner);
	recorded_release(&own->threads);
	memo_release(&own->kinds);
	free(own->unmatched.items);
	free(own->listed.items);
	importer_release(&own->importer);
	*own = (struct own_trace){ own->sink, own->input, .needs_states = own->needs_states };
}

static void take_scheduler_record(void *receiver, const struct stream_view *view,
				  struct text record)
{
	struct own_trace *own = receiver;
	(void)view;
	own->has_scheduler |= record_is(record, "meta_info");
	own->importer.to = sink_dictionary(own->sink);
	recorded_note_alias(&own->threads, record);
}

static void take_scheduled(void *receiver, struct dictionary *dictionary, const struct sample *item)
{
	struct own_trace *own = receiver;
	struct sample imported = *item;
	own->importer.from = dictionary;
	importer_move(&own->importer, &imported);
	if (own->joiner)
		take_traced(own, &imported);
}

void join_own_trace(struct input *input, const struct format *format, struct decode_options options,
		    bool is_required, struct sink *sink)
{
	struct own_trace own = { sink, input->name,
				 .needs_states = is_required && format != &perf_data_format };
	struct trace_clocks clocks = { 0 };
	struct inner_sink *scheduler = inner_sink_create(
		(struct item_receiver){ &own, take_scheduler_record, take_scheduled }, input,
		format, sink);
	options.trace_clocks = &clocks;
	options.sched_sink = sink_of(scheduler);
	options.sched_is_optional = !is_required;
	sink_intercept(sink, (struct sink_interceptor){ &own, begin, take, end });
	format->read(input, &options, sink);
	sink_intercept(sink, (struct sink_interceptor){ 0 });
	inner_sink_destroy(scheduler);
	trace_clocks_release(&clocks);
}
