/* Finds the waits that GPU work ended: by a fence's wait events, or by the wakeup that follows. */
#include "trace/model_parts.h"

enum { LONGEST_WAKEUP_DELAY = 100000 }; /* ns */
enum { MOST_FENCE_WAITS = 256 };

static bool starts_with_any(struct text text, const char *prefixes)
{
	struct text rest = text_of(prefixes);
	for (struct text prefix; (prefix = text_take_word(&rest)).size;)
		if (text.size >= prefix.size &&
		    text_equal((struct text){ text.at, prefix.size }, prefix))
			return true;
	return false;
}

/* Or for a camera or a codec. Android's display drivers often use the software timelines. */
static bool is_display_fence(const struct trace_event *event)
{
	return starts_with_any(event->scope, "sde mdss mdp dpu decon sw_sync mtk_sync mtk_drm "
					     "mediatek hwc cam v4l2 vb2 stub") ||
	       starts_with_any(event->name, "CRTC: CONNECTOR: crtc");
}

/* It is signaled because its last member was, which says more. */
static bool is_fence_group(const struct trace_event *event)
{
	return starts_with_any(event->scope, "dma_fence_array dma_fence_chain fence_array");
}

static void mark_signaled(struct trace_model *model, uint64_t fence)
{
	for (size_t i = 0; i < model->fence_waits.count; i++)
		model->fence_waits.items[i].is_signaled |=
			model->fence_waits.items[i].fence == fence;
}

static void note_signal(struct trace_cpu *cpu, const struct trace_event *event, uint32_t queue,
			bool is_job)
{
	if (cpu)
		cpu->signal = (struct gpu_signal){ .is_live = true,
						   .is_job = is_job,
						   .in_interrupt = event->in_interrupt,
						   .lacks_flags = event->lacks_flags,
						   .interrupt_depth = cpu->interrupt_depth,
						   .queue = queue,
						   .time = event->time };
}

static bool follows_signal(const struct trace_cpu *cpu, const struct trace_event *event)
{
	const struct gpu_signal *signal = &cpu->signal;
	return signal->is_live && event->time - signal->time <= LONGEST_WAKEUP_DELAY &&
	       signal->interrupt_depth == cpu->interrupt_depth &&
	       (signal->lacks_flags || event->lacks_flags ||
		signal->in_interrupt == event->in_interrupt);
}

static void complete_job(struct trace_model *model, const struct trace_event *event,
			 struct trace_cpu *cpu)
{
	uint32_t queue;
	if (event->family == FAMILY_SCHEDULER)
		mark_signaled(model, event->cookie);
	if (!jobs_complete(&model->jobs, event, event->family, &queue))
		queue = jobs_queue(&model->jobs, TEXT("[unknown]"), TEXT(""));
	note_signal(cpu, event, queue, true);
}

static void signal_fence(struct trace_model *model, const struct trace_event *event,
			 struct trace_cpu *cpu)
{
	struct gpu_jobs *jobs = &model->jobs;
	uint32_t queue;
	model->has_fence_signals = true;
	mark_signaled(model, event->cookie);
	jobs_signal_fence(jobs, event);
	if (jobs_complete(jobs, event, FAMILY_AMDGPU, &queue)) {
		note_signal(cpu, event, queue, true);
	} else if (!cpu || is_fence_group(event)) {
		return;
	} else if (is_display_fence(event)) {
		cpu->signal.is_live = false;
	} else if (!cpu->signal.is_job || !follows_signal(cpu, event)) {
		note_signal(cpu, event, jobs_queue(jobs, event->name, TEXT("")), false);
	}
}

static struct fence_wait *find_wait(struct trace_model *model, int64_t tid)
{
	for (size_t i = 0; i < model->fence_waits.count; i++)
		if (model->fence_waits.items[i].tid == tid)
			return &model->fence_waits.items[i];
	return NULL;
}

static void begin_wait(struct trace_model *model, const struct trace_event *event, int64_t tid)
{
	struct fence_wait *wait = find_wait(model, tid);
	if (!wait && model->fence_waits.count < MOST_FENCE_WAITS) {
		ARRAY_EXTEND(model->fence_waits, model->fence_waits.count + 1);
		wait = &model->fence_waits.items[model->fence_waits.count - 1];
	} else if (!wait) {
		wait = &model->fence_waits.items[model->event_count % MOST_FENCE_WAITS];
	}
	*wait = (struct fence_wait){ .tid = tid,
				     .fence = event->cookie,
				     .begin = event->time,
				     .queue = jobs_queue(&model->jobs, event->name, TEXT("")),
				     .is_for_display = is_display_fence(event) };
}

static void end_wait(struct trace_model *model, const struct trace_event *event,
		     const struct trace_thread *thread)
{
	struct fence_wait *wait = find_wait(model, thread->tid);
	if (!wait)
		return;
	struct track_item item = { .kind = KIND_MARKER,
				   .tid = thread->tid,
				   .pid = thread->pid,
				   .thread_name = buffer_text(&thread->name.text),
				   .name = TEXT("dma_fence_wait"),
				   .track = jobs_queue_name(&model->jobs, wait->queue) };
	struct sample times = { .time = wait->begin, .weight = event->time - wait->begin };
	times.self = times.weight;
	pieces_write_track_item(&model->pieces, &item, times);
	*wait = model->fence_waits.items[--model->fence_waits.count];
}

void gpu_add(struct trace_model *model, const struct trace_event *event,
	     const struct trace_thread *thread, struct trace_cpu *cpu)
{
	if (event->kind == TRACE_JOB_SUBMIT)
		jobs_submit(&model->jobs, event, thread);
	else if (event->kind == TRACE_JOB_RUN)
		jobs_run(&model->jobs, event);
	else if (event->kind == TRACE_JOB_DONE)
		complete_job(model, event, cpu);
	else if (event->kind == TRACE_GPU_CLOCK)
		jobs_set_clock(&model->jobs, event);
	else if (event->kind == TRACE_FENCE_INIT)
		jobs_create_fence(&model->jobs, event, thread);
	else if (event->kind == TRACE_FENCE_SIGNALED)
		signal_fence(model, event, cpu);
	else if (thread && event->kind == TRACE_FENCE_WAIT_BEGIN)
		begin_wait(model, event, thread->tid);
	else if (thread)
		end_wait(model, event, thread);
}

struct text gpu_queue_of_wakeup(struct trace_model *model, const struct trace_event *wakeup,
				const struct trace_cpu *cpu)
{
	const struct fence_wait *wait = find_wait(model, wakeup->target);
	if (!follows_signal(cpu, wakeup) || (wait && wait->is_for_display))
		return TEXT("");
	return jobs_queue_name(&model->jobs, cpu->signal.queue);
}

/* A wait can time out, so its fence must have been signaled, where the trace could show that. */
struct text gpu_queue_of_fence_wait(struct trace_model *model, const struct trace_thread *waiter)
{
	const struct fence_wait *wait = find_wait(model, waiter->tid);
	if (!wait || wait->is_for_display)
		return TEXT("");
	const struct gpu_queue *queue = &model->jobs.queues.items[wait->queue];
	bool may_be_signaled = !queue->has_jobs || queue->last_done >= waiter->state_begin;
	bool is_signaled = wait->is_signaled || (!model->has_fence_signals && may_be_signaled);
	return is_signaled ? jobs_queue_name(&model->jobs, wait->queue) : TEXT("");
}
