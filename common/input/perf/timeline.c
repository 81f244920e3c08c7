#include "input/perf/timeline.h"

#include "input/perf/own/player.h"
#include "input/perf/sched.h"

void timeline_init(struct timeline *timeline, struct description *description,
		   const struct decode_options *options, struct sink *sink)
{
	*timeline =
		(struct timeline){ .description = description, .options = options, .sink = sink };
	machine_init(&timeline->machine, description);
	sampler_init(&timeline->sampler, &timeline->machine, options, sink);
}

void timeline_learn_recorder(struct timeline *timeline)
{
	const struct decode_options *options = timeline->options;
	if (timeline->own || timeline->has_begun || !is_own_recording(timeline->description))
		return;
	timeline->is_played_by_own = !options->notes && !options->quirks.is_terse;
	timeline->has_begun = timeline->is_played_by_own;
	timeline->own = own_player_create(&timeline->machine, &timeline->sampler.namer,
					  timeline->is_played_by_own ? timeline->sink : NULL);
}

void timeline_release(struct timeline *timeline)
{
	sampler_release(&timeline->sampler);
	machine_release(&timeline->machine);
}

/* simpleperf asks for switch records only under --trace-offcpu, which tells when its tables are
 * lost. */
static void recognise_unnamed_off_cpu(struct description *description)
{
	struct events *events = &description->events;
	if (!description->is_simpleperf || events->list.count != 2)
		return;
	struct event *second = &events->list.items[1];
	if (!second->name && second->type == PERF_TYPE_TRACEPOINT &&
	    events_have(events, ATTR_CONTEXT_SWITCH)) {
		event_set_name(second, TEXT("sched:sched_switch"));
		description->says_trace_offcpu = true;
	}
}

static bool has_switch_samples(const struct description *description)
{
	for (size_t i = 0; i < description->events.list.count; i++) {
		const struct event *event = &description->events.list.items[i];
		if (!event_is_sched_switch(event))
			continue;
		if (event_has(event, ATTR_FREQUENCY) || event->period_or_frequency > 1)
			warning("%s: only some context switches were sampled, so off-CPU time is "
				"too low; record with -e sched:sched_switch/period=1/",
				description->input_name);
		return true;
	}
	return false;
}

static enum input_order order_of(const struct timeline *timeline)
{
	const struct description *description = timeline->description;
	if (description->is_simpleperf)
		return ORDER_NEARLY;
	/* A deferred stack comes when its system call returns, which may be at any later time. */
	if (events_have(&description->events, ATTR_DEFER_CALLCHAIN))
		return description->is_pipe && !timeline->follows_switches ? ORDER_NEARLY
									   : ORDER_NONE;
	return ORDER_BY_TIME;
}

static void tell_facts(const struct description *description, struct sink *sink)
{
	if (description->is_simpleperf)
		sink_fact(sink, "recorder", "simpleperf");
	else
		sink_fact(sink, "recorder", "Linux perf%s%.*s%s",
			  description->perf_version.size ? " " : "",
			  TEXT_BRIEF(description->perf_version),
			  description->is_pipe ? ", pipe mode" : "");
	if (description->architecture.size)
		sink_fact(sink, "architecture", "%.*s", TEXT_BRIEF(description->architecture));
	if (description->kernel_release.size)
		sink_fact(sink, "kernel", "%.*s", TEXT_BRIEF(description->kernel_release));
}

/* Put off until something needs it, since in pipe mode the events' names come as records. */
static void begin(struct timeline *timeline)
{
	struct description *description = timeline->description;
	struct events *events = &description->events;
	timeline->has_begun = true;
	recognise_unnamed_off_cpu(description);
	description_name_events(description);
	if (description->is_simpleperf) {
		timeline->follows_switches = description->says_trace_offcpu;
	} else {
		events_make_names_distinct(events);
		if (timeline->options->kallsyms)
			machine_assume_kernel_map(&timeline->machine);
		timeline->follows_switches =
			events_have(events, ATTR_CONTEXT_SWITCH) && has_switch_samples(description);
	}

	struct text *names = allocate(events->list.count + 1, sizeof(*names));
	struct recording_meta meta = { .order = order_of(timeline),
				       .events = names,
				       .fields = buffer_text(&description->meta_fields) };
	for (size_t i = 0; i < events->list.count; i++) {
		if (!event_is_dummy(&events->list.items[i]))
			names[meta.event_count++] = text_of(events->list.items[i].name);
		timeline->has_summed_waits |= events->list.items[i].is_summed_wait;
	}
	meta.trace_offcpu = timeline->follows_switches || timeline->has_summed_waits;
	timeline->sampler.has_waits = meta.trace_offcpu;
	tell_facts(description, timeline->sink);
	if (timeline->options->sched_sink &&
	    (!timeline->options->sched_is_optional || has_whole_schedule(description)))
		timeline->sched = sched_reader_create(&timeline->machine, timeline->options);
	sink_begin(timeline->sink, &meta);
	free(names);
}

static inline void need_segment(struct timeline *timeline)
{
	if (!timeline->has_begun)
		begin(timeline);
}

static void pass_switch(struct timeline *timeline, const struct record *record,
			enum switch_kind kind)
{
	need_segment(timeline);
	struct sample_origin origin =
		record_origin(events_owner(&timeline->description->events, record), record);
	if (timeline->follows_switches && origin.time != NO_TIME)
		sink_switch(timeline->sink,
			    (struct context_switch){ origin.time, origin.tid, origin.cpu, kind });
}

static enum switch_kind switch_kind_of(uint16_t misc)
{
	if (!(misc & MISC_SWITCH_OUT))
		return SWITCH_IN;
	return misc & MISC_SWITCH_PREEMPTED ? SWITCH_PREEMPTED : SWITCH_OUT;
}

static bool play_exit(struct timeline *timeline, const struct record *record)
{
	struct cursor in = cursor_over(record->body);
	cursor_u64(&in); /* pid and parent's pid */
	int32_t tid = (int32_t)cursor_u32(&in);
	if (in.bad)
		return false;
	pass_switch(timeline, record, SWITCH_EXIT);
	sampler_end_thread(&timeline->sampler, tid);
	/* Waits that were added up in BPF come at the very end, and need every thread's maps. */
	if (timeline->options->quirks.forgets_exited_threads &&
	    timeline->description->is_simpleperf)
		threads_forget(&timeline->machine.threads, tid);
	else if (!timeline->has_summed_waits)
		threads_exit(&timeline->machine.threads, tid);
	return true;
}

static bool play_loss(struct timeline *timeline, const struct record *record)
{
	struct cursor in = cursor_over(record->body);
	if (record->type == PERF_RECORD_LOST) {
		cursor_u64(&in); /* id */
		timeline->lost_records = checked_add(timeline->lost_records, cursor_u64(&in));
	} else if (!(record->misc & MISC_LOST_BY_FILTER) && !timeline->description->is_simpleperf) {
		timeline->lost_samples = checked_add(timeline->lost_samples, cursor_u64(&in));
	}
	return !in.bad;
}

bool timeline_play(struct timeline *timeline, const struct record *record)
{
	enum own_outcome outcome =
		timeline->own ? own_player_play(timeline->own, record) : OWN_RECORD_LEFT;
	if (outcome != OWN_RECORD_LEFT)
		return outcome == OWN_RECORD_TAKEN;
	if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_SWITCH ||
	    record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		need_segment(timeline);
	if (timeline->sched && !sched_reader_play(timeline->sched, record))
		return false;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sampler_add(&timeline->sampler, record);
	case RECORD_DEFERRED_CHAIN:
		return sampler_add_deferred_chain(&timeline->sampler, record);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return machine_map(&timeline->machine, record);
	case RECORD_KSYMBOL:
		return machine_add_kernel_program(&timeline->machine, record);
	case PERF_RECORD_COMM:
		return machine_rename(&timeline->machine, record);
	case PERF_RECORD_FORK:
		return machine_fork(&timeline->machine, record);
	case PERF_RECORD_EXIT:
		return play_exit(timeline, record);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		pass_switch(timeline, record, switch_kind_of(record->misc));
		return true;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return play_loss(timeline, record);
	case PERF_RECORD_THROTTLE:
		timeline->clock_throttles +=
			event_is_timer(events_owner(&timeline->description->events, record));
		return true;
	default:
		return true;
	}
}

/* Where the kernel counts each event's losses, perf ends with totals that repeat the earlier ones.
 */
static uint64_t lost_count(const struct timeline *timeline)
{
	const struct events *events = &timeline->description->events;
	if (events->list.count && (events->list.items[0].read_format & READ_FORMAT_LOST))
		return MAX(timeline->lost_records, timeline->lost_samples);
	return checked_add(timeline->lost_records, timeline->lost_samples);
}

void timeline_finish(struct timeline *timeline)
{
	need_segment(timeline);
	sampler_finish(&timeline->sampler);
	if (timeline->own)
		own_player_finish(timeline->own, lost_count(timeline));
	if (timeline->is_played_by_own)
		return;
	sink_lost(timeline->sink, lost_count(timeline));
	const struct decode_options *options = timeline->options;
	describe_for_join(timeline->description, options);
	if (timeline->sched)
		sched_reader_finish(timeline->sched);
	else if (!options->has_states_elsewhere && !options->quirks.is_terse)
		hint_at_sched(timeline->description,
			      timeline->follows_switches || timeline->has_summed_waits);
	if (timeline->clock_throttles && !timeline->options->quirks.is_terse)
		warning("%s: the kernel throttled the clock %" PRIu64
			" times, each for up to a tick without samples, so times are too low; "
			"record at a frequency under kernel.perf_event_max_sample_rate",
			timeline->description->input_name, timeline->clock_throttles);
	sink_end(timeline->sink);
}
