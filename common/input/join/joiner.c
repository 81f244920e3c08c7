#include "input/join/joiner.h"

#include "input/join/running_time.h"
#include "input/join/stacks.h"
#include "input/sink/waits.h"
#include "stream/record.h"

/* In ns. */
enum {
	/* A trace and a recording see a switch at times that differ by up to this. */
	SWITCH_SKEW = 5000,
	/* How long running time waits for its thread's next sample. */
	HORIZON = 250000000,
	SETTLE_INTERVAL = HORIZON / 2,
};

enum { MAX_WAIT_SAMPLES = 256 };

enum use { USE_UNKNOWN, USE_NONE, USE_WAIT, USE_RUNNING, USE_TRACED, USE_RECORDED_INTERVAL };

/* What to do with the items of one context. */
struct treatment {
	enum use use;
	uint32_t thread;
	context_id context; /* of a trace's item, once the recording has completed it */
};

struct wait_sample {
	uint64_t time, end;
	frame_list stack;
};

/* A wait spans all the intervals from a switch-out to the next switch-in. */
struct thread_waits {
	uint64_t begin, end;
	struct wait_sample own; /* its stack is empty when it has none */
	ARRAY(struct wait_sample) coming;
	size_t coming_count; /* those after them only keep their memory */
};

struct joiner {
	struct sink *sink;
	struct dictionary *dictionary;
	const char *input;
	struct recorded_threads *recorded;
	uint64_t recorded_changes;
	struct running_time *running;

	ARRAY(struct treatment) treatments; /* by context */
	struct reset_watch watch;
	ARRAY(struct thread_waits) waits; /* by index among the recorded threads */
	frame_list stack;
	uint64_t next_settling;

	bool has_timer; /* a clock or cycles; the samples of other events cluster in time */
	struct string_table used_events, left_out_events;
	uint64_t samples, unplaced_samples, timeless_samples;
};

/* perf's software event needs no tracefs, and its stack is as good as the tracepoint's. */
bool is_wait_sample(const struct dictionary *dictionary, const struct sample *sample)
{
	const struct context *context = context_of(dictionary, sample->context);
	struct text event = name_text(dictionary, context->event);
	struct text rest = event, name = text_take_until(&rest, '/');
	return context->off_cpu || event_starts_wait(event) ||
	       text_is_among(text_take_until(&name, ':'), "context-switches cs");
}

static bool follows_time(struct text event)
{
	bool counts_cycles = text_find(event, "cycles") && !text_find(event, "stall");
	return counts_cycles || text_find(event, "cpu-clock") || text_find(event, "task-clock") ||
	       text_is(event, "samples") || text_is(event, "events");
}

void build_joined_meta_info(struct buffer *record, struct text meta_info, bool gives_intervals)
{
	record_start(record, "meta_info");
	if (gives_intervals) {
		record_add(record, "trace_offcpu", TEXT("false"));
		record_add(record, "event_type", TEXT(TRACE_CLOCK));
	}
	for (struct text key, value; record_next_field(&meta_info, &key, &value);)
		if (!text_is_among(key, "traced stream_version") &&
		    !(gives_intervals && text_is_among(key, "trace_offcpu event_type")))
			buffer_printf(record, "  %.*s: %.*s\n", TEXT_ARG(key), TEXT_ARG(value));
	record_add(record, "traced", TEXT("true"));
}

static size_t visit_waits(void *owner, struct keeper *keeper, id_rewriter *rewrite)
{
	struct joiner *joiner = owner;
	for (size_t i = 0; i < joiner->waits.count; i++) {
		struct thread_waits *waits = &joiner->waits.items[i];
		rewrite(keeper, NULL, waits->own.stack.items, waits->own.stack.count);
		for (size_t j = 0; j < waits->coming_count; j++)
			rewrite(keeper, NULL, waits->coming.items[j].stack.items,
				waits->coming.items[j].stack.count);
	}
	return joiner->waits.count;
}

struct joiner *joiner_create(struct sink *sink, struct text meta_info, const char *input,
			     struct recorded_threads *threads)
{
	struct joiner *joiner = NEW(struct joiner);
	*joiner = (struct joiner){ sink, sink_dictionary(sink), input, threads,
				   .running = running_time_create(sink, input,
								  &threads->first_weight) };
	sink_add_holder(sink, (struct id_holder){ visit_waits, joiner });
	struct buffer record = { 0 };
	build_joined_meta_info(&record, meta_info, true);
	sink_begin_joined(sink, buffer_text(&record));
	buffer_release(&record);
	for (struct text key, value; record_next_field(&meta_info, &key, &value);)
		joiner->has_timer |= text_is(key, "event_type") && follows_time(value);
	return joiner;
}

static enum use use_of_sample(struct joiner *joiner, const struct sample *sample)
{
	const struct context *context = context_of(joiner->dictionary, sample->context);
	struct text event = name_text(joiner->dictionary, context->event);
	if (is_wait_sample(joiner->dictionary, sample))
		return USE_WAIT;
	if (!context->tid || text_starts_with(event, "sched:"))
		return USE_NONE;
	bool is_used = !joiner->has_timer || follows_time(event);
	string_table_intern(is_used ? &joiner->used_events : &joiner->left_out_events, event);
	return is_used ? USE_RUNNING : USE_NONE;
}

static struct treatment choose_treatment(struct joiner *joiner, const struct sample *item)
{
	struct recorded_threads *recorded = joiner->recorded;
	struct context context = *context_of(joiner->dictionary, item->context);
	if (context.kind == KIND_SAMPLED)
		return (struct treatment){ use_of_sample(joiner, item),
					   recorded_index(recorded, context.tid), 0 };
	const struct recorded_thread *thread = recorded_find(recorded, context.tid);
	context_id completed =
		recorded_complete(recorded, thread, joiner->dictionary, item->context, false);
	if (context.kind != KIND_INTERVAL || context.state_unknown ||
	    !(thread || recorded_has_process(recorded, context.pid)))
		return (struct treatment){ USE_TRACED, 0, completed };
	return (struct treatment){ USE_RECORDED_INTERVAL,
				   thread ? (uint32_t)(thread - recorded->list.items)
					  : recorded_index(recorded, context.tid),
				   completed };
}

static struct treatment treatment_of(struct joiner *joiner, const struct sample *item)
{
	if (dictionary_was_reset(joiner->dictionary, &joiner->watch) ||
	    joiner->recorded_changes != joiner->recorded->changes)
		joiner->treatments.count = 0;
	joiner->recorded_changes = joiner->recorded->changes;
	ARRAY_EXTEND(joiner->treatments, (size_t)item->context + 1);
	struct treatment *treatment = &joiner->treatments.items[item->context];
	if (!treatment->use)
		*treatment = choose_treatment(joiner, item);
	ARRAY_EXTEND(joiner->waits, (size_t)treatment->thread + 1);
	return *treatment;
}

/* Drops the first that are coming, and keeps their memory for later ones. */
static void drop_coming(struct thread_waits *waits, size_t count)
{
	struct wait_sample *coming = waits->coming.items;
	waits->coming_count -= count;
	for (size_t i = 0; count && i < waits->coming_count; i++) {
		struct wait_sample dropped = coming[i];
		coming[i] = coming[i + count];
		coming[i + count] = dropped;
	}
}

static void add_wait_sample(struct joiner *joiner, struct thread_waits *waits,
			    const struct sample *sample)
{
	if (waits->coming_count == MAX_WAIT_SAMPLES)
		drop_coming(waits, MAX_WAIT_SAMPLES / 2);
	ARRAY_EXTEND(waits->coming, waits->coming_count + 1);
	struct wait_sample *added = &waits->coming.items[waits->coming_count++];
	added->time = sample->time;
	added->end = sample_end(joiner->dictionary, sample);
	set_frames(&added->stack, sample);
}

static uint64_t distance_from_switch(const struct thread_waits *waits,
				     const struct wait_sample *sample)
{
	return MAX(sample->time, waits->begin) - MIN(sample->time, waits->begin);
}

/* Where the trace starts in the middle of a wait, the recording may know that it lasted. */
static bool belongs_to_wait(const struct thread_waits *waits, const struct wait_sample *sample)
{
	return distance_from_switch(waits, sample) <= WAIT_TOLERANCE ||
	       (sample->time < waits->begin && sample->end > waits->begin + WAIT_TOLERANCE);
}

/* The wait takes the sample that is nearest to its switch-out, and leaves later ones to the next.
 */
static void follow_wait(struct thread_waits *waits, const struct sample *interval)
{
	if (!waits->end || interval->time > waits->end) {
		waits->begin = interval->time;
		waits->own.stack.count = 0;
	}
	waits->end = interval->time + interval->weight;
	size_t passed = 0;
	for (size_t i = 0; i < waits->coming_count; i++) {
		struct wait_sample *sample = &waits->coming.items[i], former = waits->own;
		if (sample->time >= MAX(waits->end, waits->begin + SWITCH_SKEW))
			break;
		if (belongs_to_wait(waits, sample) &&
		    (!former.stack.count ||
		     distance_from_switch(waits, sample) < distance_from_switch(waits, &former))) {
			waits->own = *sample;
			*sample = former;
		} else if (sample->time >= waits->begin &&
			   sample->time + SWITCH_SKEW >= waits->end) {
			break;
		}
		passed++;
	}
	drop_coming(waits, passed);
}

static void write_wait(struct joiner *joiner, struct thread_waits *waits, struct sample interval)
{
	follow_wait(waits, &interval);
	if (waits->own.stack.count) {
		uint32_t markers = marker_depth(joiner->dictionary, &interval);
		add_own_frames(&joiner->stack, joiner->dictionary, &interval, markers);
		add_frames(&joiner->stack, waits->own.stack.items, waits->own.stack.count);
		add_frames(&joiner->stack, interval.frames + interval.depth - markers, markers);
		take_stack(&interval, &joiner->stack, joiner->dictionary, joiner->input);
	}
	sink_joined_sample(joiner->sink, &interval);
}

static void add_traced(struct joiner *joiner, struct treatment treatment, struct sample item)
{
	item.context = treatment.context;
	if (treatment.use == USE_TRACED || !item.weight)
		sink_joined_sample(joiner->sink, &item);
	else if (context_of(joiner->dictionary, item.context)->off_cpu)
		write_wait(joiner, &joiner->waits.items[treatment.thread], item);
	else
		running_time_add_interval(joiner->running, treatment.thread, &item);
}

void joiner_add(struct joiner *joiner, uint64_t time, const struct sample *item)
{
	if (time >= joiner->next_settling && time >= HORIZON) {
		running_time_settle(joiner->running, time - HORIZON);
		sink_promise(joiner->sink, time - HORIZON);
		joiner->next_settling = time + MIN(SETTLE_INTERVAL, NO_TIME - time);
	}
	if (item->time == NO_TIME) {
		joiner->timeless_samples++;
		return;
	}
	prefetch(context_of(joiner->dictionary, item->context));
	struct treatment treatment = treatment_of(joiner, item);
	if (treatment.use >= USE_TRACED) {
		add_traced(joiner, treatment, *item);
	} else if (treatment.use == USE_WAIT) {
		add_wait_sample(joiner, &joiner->waits.items[treatment.thread], item);
	} else if (treatment.use == USE_RUNNING) {
		joiner->samples++;
		joiner->unplaced_samples +=
			!running_time_add_sample(joiner->running, treatment.thread, item);
	}
}

static void tell_what_is_left_out(const struct joiner *joiner)
{
	const struct string_table *used = &joiner->used_events, *unused = &joiner->left_out_events;
	if (joiner->timeless_samples)
		note("%s: left out the stacks of %" PRIu64 " samples that have no time",
		     joiner->input, joiner->timeless_samples);
	/* A few always fall in the middle of a switch. */
	if (joiner->unplaced_samples * 100 > joiner->samples)
		warning("%s: left out %" PRIu64 " of %" PRIu64
			" samples, which fall where the trace "
			"does not show their thread running; trace for the whole recording, or use "
			"--markers, which keeps every sample",
			joiner->input, joiner->unplaced_samples, joiner->samples);
	if (unused->strings.count)
		note("%s: left out the samples of %.*s%s, since they do not measure time; "
		     "--markers alone keeps every event",
		     joiner->input, TEXT_BRIEF(string_table_text(unused, 0)),
		     unused->strings.count > 1 ? " and other events" : "");
	if (used->strings.count && !follows_time(string_table_text(used, 0)))
		warning("%s: running time is shared among samples of %.*s, which do not measure "
			"time; record with -e cpu-clock",
			joiner->input, TEXT_BRIEF(string_table_text(used, 0)));
}

void joiner_finish(struct joiner *joiner)
{
	running_time_finish(joiner->running);
	sink_remove_holder(joiner->sink, joiner);
	tell_what_is_left_out(joiner);
	for (size_t i = 0; i < joiner->waits.count; i++) {
		struct thread_waits *waits = &joiner->waits.items[i];
		for (size_t j = 0; j < waits->coming.count; j++)
			free(waits->coming.items[j].stack.items);
		free(waits->coming.items);
		free(waits->own.stack.items);
	}
	free(joiner->waits.items);
	free(joiner->treatments.items);
	free(joiner->stack.items);
	string_table_release(&joiner->used_events);
	string_table_release(&joiner->left_out_events);
	free(joiner);
}
