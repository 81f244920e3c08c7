/* A queue works on one job at a time, so a job starts when it is run or when the last is done. */
#include "trace/jobs.h"

enum { MOST_QUEUES = 4096, TABLE_SIZE = 1 << 15 };
enum { DELAY = 1000000000 }; /* ns for which a job's end or its order may still be found */

struct done_job {
	struct open_job job;
	uint64_t end;
};

static uint32_t queue_named(struct gpu_jobs *jobs, struct text name)
{
	uint32_t id;
	if (string_table_find(&jobs->queue_names, name, &id))
		return id;
	bool is_past_limit = jobs->queues.count >= MOST_QUEUES;
	id = string_table_intern(&jobs->queue_names, is_past_limit ? TEXT("[other]") : name);
	ARRAY_EXTEND(jobs->queues, (size_t)id + 1);
	struct text stem = name;
	while (stem.size && strchr("0123456789._", stem.at[stem.size - 1]))
		stem.size--;
	jobs->queues.items[id].is_amd =
		text_is_among(stem, "gfx comp sdma uvd uvd_enc vce vcn_dec vcn_enc vcn_unified");
	jobs->queues.items[id].is_unordered = is_past_limit;
	return id;
}

uint32_t jobs_queue(struct gpu_jobs *jobs, struct text name, struct text device)
{
	uint32_t id = queue_named(jobs, name.size ? name : TEXT("[unnamed]"));
	if (!device.size || jobs->devices.strings.count >= MOST_QUEUES)
		return id;
	uint32_t device_id = string_table_intern(&jobs->devices, device) + 1;
	struct gpu_queue first = jobs->queues.items[id];
	if (!first.device || first.device == device_id) {
		jobs->queues.items[id].device = device_id;
		return id;
	}
	jobs->scratch.size = 0;
	buffer_printf(&jobs->scratch, "%.*s (%.*s)", TEXT_BRIEF(name), TEXT_BRIEF(device));
	id = queue_named(jobs, buffer_text(&jobs->scratch));
	jobs->queues.items[id].is_amd = first.is_amd;
	return id;
}

struct job_key {
	uint64_t family, cookie;
};

static struct open_job *find_in(struct job_table *table, struct job_key key)
{
	uint32_t id;
	bool is_known = table->list.count && tuple_table_find(&table->keys, &key, sizeof(key), &id);
	return is_known && table->list.items[id].is_open ? &table->list.items[id] : NULL;
}

static struct open_job *find_job(struct gpu_jobs *jobs, enum job_family family, uint64_t cookie)
{
	struct open_job *job = find_in(&jobs->open, (struct job_key){ family, cookie });
	return job ? job : find_in(&jobs->older, (struct job_key){ family, cookie });
}

static bool counts_as_job(const struct gpu_jobs *jobs, uint64_t family)
{
	return family != FAMILY_FENCE && (family != FAMILY_AMDGPU || !jobs->has_scheduler);
}

static void give_up(struct gpu_jobs *jobs, struct job_table *table)
{
	const struct job_key *keys = table->keys.keys;
	for (size_t i = 0; i < table->list.count; i++)
		jobs->incomplete +=
			table->list.items[i].is_open && counts_as_job(jobs, keys[i].family);
	tuple_table_release(&table->keys);
	free(table->list.items);
}

/* It replaces `former`, which has the same key, or is NULL. */
static struct open_job *new_job(struct gpu_jobs *jobs, struct job_key key, struct open_job *former)
{
	if (former) {
		former->is_open = false;
		jobs->incomplete += counts_as_job(jobs, key.family);
	}
	if (jobs->open.list.count == TABLE_SIZE) {
		give_up(jobs, &jobs->older);
		jobs->older = jobs->open;
		jobs->open = (struct job_table){ 0 };
	}
	uint32_t id = tuple_table_intern(&jobs->open.keys, &key, sizeof(key));
	ARRAY_EXTEND(jobs->open.list, (size_t)id + 1);
	jobs->open.list.items[id] =
		(struct open_job){ .is_open = true, .tid = NO_ID, .pid = NO_ID };
	return &jobs->open.list.items[id];
}

static struct open_job *begin(struct gpu_jobs *jobs, const struct trace_event *event,
			      const struct trace_thread *thread)
{
	struct open_job *job = new_job(jobs, (struct job_key){ event->family, event->cookie },
				       find_job(jobs, event->family, event->cookie));
	job->was_submitted = true;
	job->submit = event->time;
	if (thread) {
		job->tid = thread->tid;
		job->pid = thread->pid;
		job->name_size = (uint8_t)MIN(thread->name.text.size, sizeof(job->thread_name));
		put_text(job->thread_name,
			 (struct text){ buffer_text(&thread->name.text).at, job->name_size });
	}
	return job;
}

/* False when the event only repeats one of the scheduler's. */
static bool find_queue(struct gpu_jobs *jobs, const struct trace_event *event, uint32_t *id)
{
	*id = jobs_queue(jobs, event->name, event->scope);
	struct gpu_queue *queue = &jobs->queues.items[*id];
	queue->has_jobs = true;
	queue->is_amd |= event->family == FAMILY_AMDGPU;
	queue->is_adreno |= event->family == FAMILY_ADRENO;
	jobs->has_scheduler |=
		event->family == FAMILY_SCHEDULER || event->family == FAMILY_OLD_SCHEDULER;
	return counts_as_job(jobs, event->family);
}

void jobs_submit(struct gpu_jobs *jobs, const struct trace_event *event,
		 const struct trace_thread *thread)
{
	uint32_t queue;
	if (find_queue(jobs, event, &queue))
		begin(jobs, event, thread)->queue = queue;
}

void jobs_run(struct gpu_jobs *jobs, const struct trace_event *event)
{
	uint32_t queue;
	if (!find_queue(jobs, event, &queue))
		return;
	struct open_job *job = find_job(jobs, event->family, event->cookie);
	if (!job || job->run)
		job = new_job(jobs, (struct job_key){ event->family, event->cookie }, job);
	job->queue = queue;
	job->start = event->time;
	job->run = ++jobs->queues.items[queue].runs;
	job->losses = jobs->losses;
	if (event->inner_time)
		jobs_set_clock(jobs, event);
}

static struct track_item item_of(const struct open_job *job, enum sample_kind kind,
				 struct text name)
{
	return (struct track_item){ .kind = kind,
				    .tid = job->tid,
				    .pid = job->pid,
				    .thread_name = { job->thread_name, job->name_size },
				    .name = name };
}

static void write_job(struct gpu_jobs *jobs, const struct open_job *job, uint64_t end,
		      enum item_route route)
{
	const struct gpu_queue *queue = &jobs->queues.items[job->queue];
	struct track_item item = item_of(job, KIND_JOB, jobs_queue_name(jobs, job->queue));
	item.driver = queue->is_adreno ? TEXT("kgsl") : queue->is_amd ? TEXT("amdgpu") : TEXT("");
	item.route = route;
	struct sample times = { .time = job->start, .weight = end - job->start };
	times.queued = job->start - job->submit;
	pieces_write_track_item(jobs->pieces, &item, times);
}

static void write_done(void *owner, uint64_t until)
{
	struct gpu_jobs *jobs = owner;
	for (; jobs->written < jobs->done.count; jobs->written++) {
		struct done_job *done = &jobs->done.items[jobs->written];
		if (done->end > until)
			break;
		uint64_t late = jobs->written_end - MIN(done->end, jobs->written_end);
		done->job.start += late;
		jobs->written_end = done->end + late;
		if (jobs->queues.items[done->job.queue].is_unordered)
			jobs->unordered++;
		else
			write_job(jobs, &done->job, jobs->written_end, ROUTE_AT_ONCE);
	}
	jobs->written_end = MAX(jobs->written_end, until);
	if (jobs->written > jobs->done.count / 2) {
		jobs->done.count -= jobs->written;
		memmove(jobs->done.items, jobs->done.items + jobs->written,
			jobs->done.count * sizeof(*jobs->done.items));
		jobs->written = 0;
	}
}

static void start_delaying(struct gpu_jobs *jobs)
{
	struct holdback *out = &jobs->pieces->out;
	if (out->delay)
		return;
	jobs->written_end = out->latest_end;
	out->delay = DELAY;
	out->make_way = write_done;
	out->owner = jobs;
}

static void delay_job(struct gpu_jobs *jobs, const struct open_job *job, uint64_t end, uint64_t now)
{
	enum { MOST_OVERTAKEN = 1024 };
	ARRAY_RESERVE(jobs->done, jobs->done.count + 1);
	struct done_job *list = jobs->done.items;
	size_t at = jobs->done.count++;
	for (;
	     at > jobs->written && list[at - 1].end > end && jobs->done.count - at < MOST_OVERTAKEN;
	     at--)
		list[at] = list[at - 1];
	list[at] = (struct done_job){ *job, end };
	write_job(jobs, job, now, ROUTE_PLACEHOLDER);
}

void jobs_set_clock(struct gpu_jobs *jobs, const struct trace_event *event)
{
	jobs->clock_time = event->time;
	jobs->clock_ticks = event->inner_time;
	start_delaying(jobs);
}

static uint64_t ns_of_ticks(uint64_t ticks)
{
	enum { NS_IN_12_TICKS = 625 };
	return MIN(ticks, UINT64_MAX / NS_IN_12_TICKS) * NS_IN_12_TICKS / 12;
}

/* The GPU's own times, moved as little as keeps them between the events. Returns the end. */
static uint64_t place_by_ticks(const struct gpu_jobs *jobs, struct open_job *job,
			       const struct trace_event *event)
{
	uint64_t first = event->inner_time, last = (uint64_t)event->target;
	uint64_t length = MIN(ns_of_ticks(last - first), event->time - job->start);
	uint64_t start = job->start;
	if (jobs->clock_ticks && first >= jobs->clock_ticks)
		start = jobs->clock_time + ns_of_ticks(first - jobs->clock_ticks);
	else if (jobs->clock_ticks)
		start = jobs->clock_time -
			MIN(ns_of_ticks(jobs->clock_ticks - first), jobs->clock_time);
	job->start = MAX(job->start, MIN(start, event->time - length));
	return job->start + length;
}

/* A job that overtakes another may only follow a lost event, so it waits to see which it is. */
static void check_order(struct gpu_jobs *jobs, struct gpu_queue *queue, struct open_job *job)
{
	if (job->run > queue->last_done_run + 1)
		start_delaying(jobs);
	else if (job->run <= queue->last_done_run && job->losses == jobs->losses)
		queue->is_unordered = true;
	else if (job->run <= queue->last_done_run)
		job->was_submitted = false; /* the key is that of another, whose events were lost */
	queue->last_done_run = MAX(queue->last_done_run, job->run);
}

bool jobs_complete(struct gpu_jobs *jobs, const struct trace_event *event, enum job_family family,
		   uint32_t *queue_id)
{
	struct open_job *job =
		counts_as_job(jobs, family) ? find_job(jobs, family, event->cookie) : NULL;
	if (!job) {
		jobs->incomplete += event->kind == TRACE_JOB_DONE;
		return false;
	}
	job->is_open = false;
	struct gpu_queue *queue = &jobs->queues.items[ *queue_id = job->queue];
	if (job->run)
		check_order(jobs, queue, job);
	job->start = MAX(job->start, queue->last_done);
	uint64_t end = event->time;
	if (event->inner_time && event->target > 0 &&
	    (uint64_t)event->target >= event->inner_time) {
		start_delaying(jobs);
		end = place_by_ticks(jobs, job, event);
	}
	queue->last_done = end;
	if (!job->was_submitted || !job->run)
		jobs->incomplete++;
	else if (queue->is_unordered)
		jobs->unordered++;
	else if (jobs->pieces->out.delay && jobs->pieces->use != USES_ONLY_STATES)
		delay_job(jobs, job, end, event->time);
	else
		write_job(jobs, job, end, ROUTE_IN_TURN);
	return true;
}

void jobs_create_fence(struct gpu_jobs *jobs, const struct trace_event *event,
		       const struct trace_thread *thread)
{
	begin(jobs, event, thread);
}

void jobs_signal_fence(struct gpu_jobs *jobs, const struct trace_event *event)
{
	struct open_job *fence = find_job(jobs, FAMILY_FENCE, event->cookie);
	if (!fence)
		return;
	fence->is_open = false;
	struct track_item item = item_of(fence, KIND_MARKER, TEXT("dma_fence"));
	item.track = event->name;
	struct sample times = { .time = fence->submit, .weight = event->time - fence->submit };
	times.self = times.weight;
	pieces_write_track_item(jobs->pieces, &item, times);
}

static void report_unordered(const struct gpu_jobs *jobs, const char *name)
{
	uint32_t first = 0;
	while (!jobs->queues.items[first].is_unordered)
		first++;
	warning("%s: GPU jobs do not finish in the order in which they were run, as on the queue "
		"%.*s, so their times are unknown; %" PRIu64
		" from there on are left out, and waits "
		"for them have no culprit; where firmware schedules the GPU, use its maker's "
		"profiler",
		name, TEXT_BRIEF(jobs_queue_name(jobs, first)), jobs->unordered);
}

void jobs_finish(struct gpu_jobs *jobs, const char *name)
{
	give_up(jobs, &jobs->open);
	give_up(jobs, &jobs->older);
	if (jobs->unordered)
		report_unordered(jobs, name);
	if (jobs->incomplete)
		note("%s: left out %" PRIu64
		     " GPU job%s whose submit, run or done event is not in the "
		     "trace; that is usual at its ends and for the kernel's own jobs; if they are "
		     "many, "
		     "record all three as samplepipe-traces(7) shows",
		     name, jobs->incomplete, jobs->incomplete == 1 ? "" : "s");
	string_table_release(&jobs->queue_names);
	string_table_release(&jobs->devices);
	buffer_release(&jobs->scratch);
	free(jobs->queues.items);
	free(jobs->done.items);
}
