/* Keeps the trace's time and CPUs, and hands each event to the part that knows it. */
#include "base/limits.h"
#include "base/quantity.h"
#include "trace/model_parts.h"

static void ask_for_use(struct trace_model *model)
{
	enum trace_use use = sink_trace_use(model->sink);
	if (!model->has_stacks)
		model->pieces.use = use;
	else if (reads_few_fields(use))
		model->pieces.use = USES_ONLY_STACKS;
}

struct trace_model *trace_model_begin(struct sink *sink, const struct trace_source *source)
{
	struct trace_model *model = NEW(struct trace_model);
	model->sink = model->pieces.out.sink = sink;
	model->name = source->name;
	model->place_unit = source->place_unit;
	model->has_stacks = source->has_stacks;
	model->clocks_wanted = source->clocks;
	model->pieces.dictionary = sink_dictionary(sink);
	model->jobs.pieces = &model->pieces;
	model->pieces.threads = &model->threads;
	model->pieces.has_switches = source->has_switches;
	model->pieces.has_pids = source->has_pids;

	struct text *events = allocate(source->event_count + 1, sizeof(*events));
	events[0] = TEXT(TRACE_CLOCK);
	for (size_t i = 0; i < source->event_count; i++)
		events[i + 1] = source->events[i];
	sink_begin(sink, &(struct recording_meta){ .order = ORDER_BY_TIME,
						   .is_traced = true,
						   .has_states = source->has_switches,
						   .events = events,
						   .event_count = source->event_count + 1,
						   .fields = source->fields });
	free(events);
	ask_for_use(model);
	return model;
}

struct trace_clocks *trace_model_clocks(struct trace_model *model)
{
	return &model->clocks;
}

struct thread_facts trace_model_thread(struct trace_model *model, int64_t tid)
{
	const struct trace_thread *thread = trace_threads_find(&model->threads, tid);
	return thread ? (struct thread_facts){ buffer_text(&thread->name.text), thread->pid }
		      : (struct thread_facts){ TEXT(""), NO_ID };
}

static void advance(struct trace_model *model, uint64_t time)
{
	if (!model->has_times)
		model->first = time;
	model->has_times = true;
	model->event_count++;
	/* At each power of two, since the program after a pipe may start late. */
	if (model->pieces.use == USES_WHOLE_TRACE &&
	    !(model->event_count & (model->event_count - 1)))
		ask_for_use(model);
	model->troubles.far_steps_in_a_row = 0;
	if (model->due_ends.count)
		markers_end_due(model, time);
	model->now = time;
}

static struct trace_cpu *cpu_numbered(struct trace_model *model, int64_t number)
{
	if (number == NO_ID)
		return NULL;
	ARRAY_EXTEND(model->cpus, (size_t)number + 1);
	struct trace_cpu *cpu = &model->cpus.items[number];
	if (!cpu->has_events) {
		*cpu = (struct trace_cpu){ .has_events = true,
					   .holder = NO_ID,
					   .watched_since = model->now,
					   .last = model->first };
		model->cpus_seen++;
		cores_describe(&model->cores, (size_t)number, 0);
	}
	return cpu;
}

static struct trace_thread *own_thread(struct trace_model *model, const struct trace_event *event,
				       const struct trace_cpu *cpu)
{
	int64_t tid = event->tid != CPU_HOLDER ? event->tid : cpu ? cpu->holder : NO_ID;
	struct trace_thread *thread = trace_threads_get(&model->threads, tid);
	if (!thread)
		return NULL;
	trace_thread_rename(thread, event->thread_name, true);
	trace_thread_rename(thread, event->name_when_read, false);
	/* What is on a track may be written for another process. */
	bool is_on_track = event->kind >= TRACE_ASYNC_BEGIN || event->track.size;
	if (event->pid != NO_ID && !is_on_track &&
	    (thread->pid == NO_ID || event->kind < TRACE_BEGIN))
		trace_threads_set_pid(&model->threads, thread, event->pid);
	thread->has_own_event |= !is_on_track;
	if (thread->awaits & AWAITS_PID && thread->has_own_event)
		pieces_settle(&model->pieces, thread, AWAITS_PID);
	return thread;
}

static void add_loss(struct trace_model *model, const struct trace_event *event,
		     struct trace_cpu *cpu)
{
	struct troubles *troubles = &model->troubles;
	if (!troubles->losses.count)
		troubles->first_lossy_cpu = event->cpu;
	trouble_note(model, &troubles->losses);
	troubles->lost_events = checked_add(troubles->lost_events, event->count);
	troubles->has_uncounted_loss |= !event->count;
	sink_lost(model->sink, event->count);
	model->jobs.losses++;
	struct trace_thread *writer = trace_threads_find(&model->threads, event->target);
	if (writer) {
		pieces_cut(&model->pieces, writer, model->now);
		markers_abandon(model, writer, false);
	}
	if (!cpu)
		return;
	schedule_loss(model, event->cpu, cpu->last);
	if (model->pieces.out.is_paused && cpu->last == model->first)
		pieces_doubt_held(&model->pieces);
	*cpu = (struct trace_cpu){ .has_events = true,
				   .holder = NO_ID,
				   .watched_since = model->now };
}

static void add_exit(struct trace_model *model, const struct trace_event *event)
{
	struct trace_thread *thread = trace_threads_find(&model->threads, event->target);
	if (!thread)
		return;
	if (thread->state == SCHED_RUNNING)
		pieces_cut(&model->pieces, thread, model->now);
	schedule_removal(model, thread);
}

static void add_frequency(struct trace_model *model, const struct trace_event *event)
{
	char track[sizeof("cpu ") + NUMBER_MAX_SIZE];
	struct trace_event counter = BLANK_TRACE_EVENT;
	counter.kind = TRACE_COUNTER;
	counter.time = event->time;
	counter.name = TEXT("cpu_frequency");
	counter.track =
		text_between(track, put_signed(put_text(track, TEXT("cpu ")), event->target));
	counter.value = (double)event->count;
	markers_add(model, &counter, NULL);
	if ((uint64_t)event->target >= LIMIT_CPUS)
		return;
	cores_set_frequency(&model->cores, event);
	schedule_frequency(model, event->target);
}

static void add_interrupt(struct trace_model *model, const struct trace_event *event,
			  struct trace_cpu *cpu)
{
	model->has_interrupts = true;
	if (event->kind == TRACE_INTERRUPT_BEGIN)
		cpu->interrupt_depth++;
	else if (cpu->interrupt_depth)
		cpu->interrupt_depth--;
	cpu->signal.is_live &= cpu->interrupt_depth >= cpu->signal.interrupt_depth;
}

static void add_names(struct trace_model *model, const struct trace_event *event)
{
	event_target(model, event);
	struct trace_process *process = trace_threads_process(&model->threads, event->target_pid);
	if (process && event->name.size) {
		lasting_name_set(&process->name, event->name);
		process->has_full_name = true;
	}
}

static void dispatch(struct trace_model *model, const struct trace_event *event,
		     struct trace_cpu *cpu)
{
	struct trace_thread *thread = own_thread(model, event, cpu);
	switch (event->kind) {
	case TRACE_SWITCH:
		schedule_switch(model, event, thread, cpu);
		break;
	case TRACE_WAKING:
	case TRACE_WAKEUP:
		schedule_wakeup(model, event, thread, cpu);
		break;
	case TRACE_BLOCKED_REASON:
		schedule_blocked_reason(model, event);
		break;
	case TRACE_NEW_THREAD:
	case TRACE_WAKEUP_NEW:
		schedule_birth(model, event);
		break;
	case TRACE_STATE_BEGIN:
	case TRACE_STATE_END:
		if (thread)
			schedule_given_state(model, event, thread);
		break;
	case TRACE_EXIT:
		add_exit(model, event);
		break;
	case TRACE_BINDER_CALL:
	case TRACE_BINDER_REPLY:
	case TRACE_BINDER_RECEIVED:
		if (thread)
			binder_add(model, event, thread);
		break;
	case TRACE_JOB_SUBMIT:
	case TRACE_JOB_RUN:
	case TRACE_JOB_DONE:
	case TRACE_GPU_CLOCK:
	case TRACE_FENCE_INIT:
	case TRACE_FENCE_SIGNALED:
	case TRACE_FENCE_WAIT_BEGIN:
	case TRACE_FENCE_WAIT_END:
		gpu_add(model, event, thread, cpu);
		break;
	case TRACE_FREQUENCY:
		add_frequency(model, event);
		break;
	case TRACE_INTERRUPT_BEGIN:
	case TRACE_INTERRUPT_END:
		if (cpu)
			add_interrupt(model, event, cpu);
		break;
	case TRACE_LOST:
		add_loss(model, event, cpu);
		break;
	case TRACE_SAMPLE:
		holdback_add(&model->pieces.out, event->sample, (struct hold){ 0 }, 0);
		break;
	case TRACE_NO_EFFECT:
		break;
	case TRACE_OTHER:
		if (event->name.size)
			troubles_count_unread(model, event->name);
		break;
	default:
		if (!event->tid && cpu && event->kind <= TRACE_INSTANT && !event->track.size)
			thread = trace_threads_idle(&model->threads, event->cpu);
		if (thread)
			schedule_watch(model, thread);
		markers_add(model, event, thread);
	}
}

/* Until every CPU has begun, one may yet say that its earlier events were lost. */
static void release(struct trace_model *model)
{
	struct holdback *out = &model->pieces.out;
	if (out->is_paused) {
		if (holdback_is_full(out) && model->troubles.overwritten_events)
			pieces_doubt_held(&model->pieces);
		else if (holdback_is_full(out))
			model->cpus_expected = 0;
		out->is_paused = model->cpus_seen < model->cpus_expected;
	}
	out->now = model->now;
	model->troubles.unresolved_waits += holdback_release(out);
}

static void add_in_order(struct trace_model *model, const struct trace_event *event)
{
	advance(model, event->time);
	struct trace_cpu *cpu = cpu_numbered(model, event->cpu);
	dispatch(model, event, cpu);
	if (cpu)
		cpu->last = model->now;
	release(model);
}

/* One event from long ago has a damaged time. Many are another trace, or in no order at all. */
static void leave_out_far_step(struct trace_model *model, uint64_t step)
{
	enum { MOST_IN_A_ROW = 8 };
	trouble_note(model, &model->troubles.bad_times);
	if (++model->troubles.far_steps_in_a_row <= MOST_IN_A_ROW)
		return;
	struct buffer length = { 0 };
	add_duration(&length, (double)step);
	model_fail(
		model,
		"time steps back by %s; if several traces were joined, pass each as a file of its "
		"own; if these are one CPU's events after another's, sort them by time",
		buffer_string(&length));
}

static void add_late(struct trace_model *model, const struct trace_event *event)
{
	uint64_t step = model->now - event->time;
	if (step > TRACE_MAX_STEP_BACK) {
		leave_out_far_step(model, step);
		return;
	}
	trouble_note(model, &model->troubles.steps_back);
	model->troubles.longest_step_back = MAX(model->troubles.longest_step_back, step);
	struct trace_event moved = *event;
	moved.time = model->now;
	add_in_order(model, &moved);
}

void trace_model_add(struct trace_model *model, const struct trace_event *event)
{
	model->place = event->place;
	if (event->kind == TRACE_THREAD_NAME) {
		add_names(model, event);
	} else if (event->kind == TRACE_CPU_INFO) {
		if ((uint64_t)event->target < LIMIT_CPUS)
			cores_describe(&model->cores, (size_t)event->target, event->count);
	} else if (event->kind == TRACE_CPU_COUNT) {
		model->cpus_expected = event->count;
		model->pieces.out.is_paused = model->cpus_seen < model->cpus_expected;
	} else if (event->kind == TRACE_OVERWRITTEN) {
		model->troubles.overwritten_events = event->count;
		sink_lost(model->sink, event->count);
	} else if (event->time == NO_TIME) {
		trouble_note(model, &model->troubles.bad_times);
	} else if (event->cpu != NO_ID && (uint64_t)event->cpu >= LIMIT_CPUS) {
		trouble_note(model, &model->troubles.bad_cpus);
	} else if (event->time < model->now) {
		add_late(model, event);
	} else {
		add_in_order(model, event);
	}
}

static void end_everything(struct trace_model *model)
{
	model->pieces.out.is_paused = false;
	while (model->due_ends.count) {
		markers_end_due(model, model->due_ends.items[0].time);
		release(model);
	}
	for (size_t i = 0; i < model->threads.list.count; i++) {
		if (model->threads.list.items[i])
			schedule_removal(model, model->threads.list.items[i]);
		release(model);
	}
	model->troubles.unfinished_markers +=
		tracks_finish(&model->tracks, &model->pieces, model->now);
	pieces_finish(&model->pieces);
}

static void describe(struct trace_model *model)
{
	struct sink *sink = model->sink;
	struct buffer text = { 0 };
	add_grouped(&text, model->event_count);
	sink_fact(sink, "trace events", "%s", buffer_string(&text));
	if (model->cpus_seen)
		sink_fact(sink, "CPUs", "%" PRIu64, model->cpus_seen);
	sink_fact(sink, "scheduler events", "%s",
		  model->has_given_states	? "states, as they were exported"
		  : !model->pieces.has_switches ? "none; record sched_switch and sched_waking"
		  : model->has_wakings		? "switches and wakings"
		  : model->has_wakeups ? "switches and wakeups; sched_waking names wakers better"
				       : "switches alone; record sched_waking for wakers");
	if (model->clocks.clock)
		sink_fact(sink, "trace clock", "%s", trace_clock_name(model->clocks.clock));
	if (model->has_times) {
		build_span_record(&text, (struct span){ model->first, model->now }, 0);
		sink_record(sink, buffer_text(&text));
	}
	buffer_release(&text);
}

void trace_model_end(struct trace_model *model)
{
	end_everything(model);
	describe(model);
	troubles_report(model);
	jobs_finish(&model->jobs, model->name);
	free(model->fence_waits.items);
	if (model->clocks_wanted) {
		trace_clocks_release(model->clocks_wanted);
		*model->clocks_wanted = model->clocks;
	} else {
		trace_clocks_release(&model->clocks);
	}
	trace_threads_release(&model->threads);
	free(model->watched.items);
	free(model->is_watched.items);
	free(model->unread.items);
	string_table_release(&model->unread_names);
	cores_release(&model->cores);
	free(model->cpus.items);
	free(model->due_ends.items);
	struct sink *sink = model->sink;
	free(model);
	sink_end(sink);
}
