#include "frames/find/surfaces.h"

#include "match/expression.h"
#include "stream/fields.h"

enum { KERNEL_NAME_BYTES = 15 };

struct process *process_with_pid(struct surfaces *surfaces, int64_t pid)
{
	uint32_t index = tuple_table_intern(&surfaces->pids, &pid, sizeof(pid));
	if (index == surfaces->processes.count) {
		struct process *process = NEW(struct process);
		*process = (struct process){ .index = index, .pid = pid, .first_time = NO_TIME };
		ARRAY_PUSH(surfaces->processes, process);
	}
	return surfaces->processes.items[index];
}

/* Android keeps the end of a long name as the thread's name, and Linux its start. */
static bool is_cut_from(struct text name, struct text full)
{
	return name.size == KERNEL_NAME_BYTES && full.size > name.size &&
	       (text_equal(name, (struct text){ full.at, name.size }) ||
		text_equal(name, text_after(full, full.size - name.size)));
}

static void set_name(struct process *process, struct text name)
{
	process->name.size = 0;
	buffer_add(&process->name, name);
}

static void note_name(struct process *process, const struct dictionary *dictionary,
		      const struct context *context)
{
	name_id name = fields_find(dictionary, context->fields, KEY_PROCESS);
	if (!name && context->tid == process->pid)
		name = context->thread_name;
	if (name && !is_cut_from(name_text(dictionary, name), buffer_text(&process->name)))
		set_name(process, name_text(dictionary, name));
}

struct process *process_of(struct surfaces *surfaces, const struct sample *sample)
{
	const struct dictionary *dictionary = surfaces->stage->view->dictionary;
	const struct context *context = context_of(dictionary, sample->context);
	struct process *process =
		process_with_pid(surfaces, context->pid == NO_ID ? context->tid : context->pid);
	note_name(process, dictionary, context);
	return process;
}

struct app_thread *thread_of(struct surfaces *surfaces, const struct sample *sample)
{
	const struct context *context =
		context_of(surfaces->stage->view->dictionary, sample->context);
	uint32_t index = tuple_table_intern(&surfaces->tids, &context->tid, sizeof(context->tid));
	if (index == surfaces->threads.count) {
		struct app_thread *thread = NEW(struct app_thread);
		*thread = (struct app_thread){ .index = index, .tid = context->tid };
		ARRAY_PUSH(surfaces->threads, thread);
	}
	struct app_thread *thread = surfaces->threads.items[index];
	bool has_moved =
		!thread->process || (context->pid != NO_ID && context->pid != thread->process->pid);
	if (has_moved || context->kind == KIND_MARKER ||
	    (context->tid == context->pid && !thread->process->name.size))
		thread->process = process_of(surfaces, sample);
	thread->process->first_time = MIN(thread->process->first_time, sample->time);
	return thread;
}

struct app_surface *surface_named(struct surfaces *surfaces, struct process *process,
				  struct text name)
{
	struct buffer *key = &surfaces->scratch;
	key->size = 0;
	buffer_add(key, (struct text){ (const char *)&process->pid, sizeof(process->pid) });
	buffer_add(key, name);
	uint32_t index = string_table_intern(&surfaces->keys, buffer_text(key));
	if (index == surfaces->all.count) {
		struct app_surface *surface = NEW(struct app_surface);
		name = text_after(string_table_text(&surfaces->keys, index), sizeof(process->pid));
		*surface = (struct app_surface){ .index = index, .process = process, .name = name };
		ARRAY_PUSH(surfaces->all, surface);
	}
	return surfaces->all.items[index];
}

void offer_process_name(struct process *process, struct text name)
{
	if (!process->name.size || is_cut_from(buffer_text(&process->name), name))
		set_name(process, name);
}

bool process_is_named(const struct process *process, struct text app)
{
	struct text name = buffer_text(&process->name), package = name;
	return text_equal(name, app) || text_equal(text_base_name(name), app) ||
	       text_equal(text_take_until(&package, ':'), app) || is_cut_from(name, app);
}

struct process *process_named(const struct surfaces *surfaces, struct text name, uint64_t time)
{
	struct process *found = NULL;
	for (size_t i = 0; name.size && i < surfaces->processes.count; i++) {
		struct process *process = surfaces->processes.items[i];
		bool is_helper = text_find(buffer_text(&process->name), ":") != NULL;
		if (process->first_time <= time && process_is_named(process, name) &&
		    !(found && is_helper))
			found = process;
	}
	return found;
}

static bool belongs_to(const struct app_surface *surface, struct text app)
{
	int64_t pid;
	if (parse_signed(app, &pid))
		return pid == surface->process->pid;
	return process_is_named(surface->process, app);
}

/* A stream does not name parents. But only the program's descendants are sampled or marked. */
static bool was_recorded(const struct surfaces *surfaces, const struct app_surface *surface,
			 enum frame_source source)
{
	const struct process *process = surface->process;
	if (surfaces->program_pid != NO_ID)
		return source == SOURCE_PRESENTS || process->pid == surfaces->program_pid ||
		       process->is_sampled;
	return !surfaces->program.size || source == SOURCE_PRESENTS || process->is_sampled ||
	       belongs_to(surface, buffer_text(&surfaces->program));
}

bool surface_is_chosen(const struct surfaces *surfaces, const struct app_surface *surface,
		       enum frame_source source)
{
	const struct frame_search *search = surfaces->search;
	if (search->surface && !expression_matches(search->surface, surface->name))
		return false;
	return search->app ? belongs_to(surface, text_of(search->app))
			   : was_recorded(surfaces, surface, source);
}

struct frame_facts loop_frame(enum frame_source source, int64_t tid, struct span span)
{
	struct frame_facts frame = BLANK_FRAME_FACTS;
	frame.source = source;
	frame.span = span;
	frame.phases[frame.phase_count++] = (struct phase){ PHASE_LOOP, tid, span };
	return frame;
}

void add_gpu_job(struct surfaces *surfaces, const struct sample *job)
{
	struct process *process = process_of(surfaces, job);
	struct gpu_job added = { job->time - MIN(job->queued, job->time), job->weight };
	QUEUE_INSERT(process->jobs, submitted, added);
	surfaces->has_jobs = true;
}

static uint64_t gpu_time_during(const struct process *process, struct span span)
{
	if (!process->jobs.capacity)
		return NO_TIME;
	const struct gpu_job *jobs = process->jobs.items;
	uint64_t sum = 0;
	for (size_t i = QUEUE_FIND(process->jobs, submitted, span.begin);
	     i < process->jobs.count && jobs[i].submitted < span.end; i++)
		sum = checked_add(sum, jobs[i].length);
	return sum;
}

static void write_frame(struct surfaces *surfaces, const struct app_surface *surface,
			struct frame_facts *frame)
{
	frame->slice = surfaces->written++;
	frame->pid = surface->process->pid;
	frame->process = buffer_text(&surface->process->name);
	frame->surface = surface->name;
	frame->gpu_time = gpu_time_during(surface->process, frame->span);
	surfaces->search->take_frame(surfaces->stage, frame);
}

void add_frame(struct surfaces *surfaces, struct app_surface *surface, struct frame_facts frame)
{
	frame.number = surface->frames++;
	surfaces->latest_end = MAX(surfaces->latest_end, frame.span.end);
	if (!surface_is_chosen(surfaces, surface, frame.source))
		return;
	if (surfaces->has_jobs)
		ARRAY_PUSH(surfaces->waiting, (struct waiting_frame){ surface, frame });
	else
		write_frame(surfaces, surface, &frame);
}

/* While nothing else is drawn, this may be the longest frame, so it is held for much longer. */
uint64_t held_since(const struct surfaces *surfaces, uint64_t since)
{
	bool others_go_on =
		surfaces->latest_end > since && surfaces->latest_end - since > LONGEST_HOLD;
	return others_go_on || has_settled(surfaces, since, 10 * LONGEST_HOLD) ? NO_TIME : since;
}

uint64_t surfaces_advance(struct surfaces *surfaces, uint64_t earliest)
{
	for (struct waiting_frame *next;
	     (next = QUEUE_FRONT(surfaces->waiting)) &&
	     has_settled(surfaces, next->facts.span.end, SETTLING_TIME);) {
		write_frame(surfaces, next->surface, &next->facts);
		QUEUE_POP(surfaces->waiting);
	}
	for (size_t i = surfaces->waiting.first; i < surfaces->waiting.count; i++)
		earliest = MIN(earliest, surfaces->waiting.items[i].facts.span.begin);
	for (size_t i = 0; surfaces->has_jobs && i < surfaces->processes.count; i++) {
		struct process *process = surfaces->processes.items[i];
		while (QUEUE_SIZE(process->jobs) &&
		       QUEUE_FRONT(process->jobs)->submitted < earliest)
			QUEUE_POP(process->jobs);
	}
	return earliest;
}

void surfaces_release(struct surfaces *surfaces)
{
	for (size_t i = 0; i < surfaces->processes.count; i++) {
		buffer_release(&surfaces->processes.items[i]->name);
		free(surfaces->processes.items[i]->jobs.items);
		free(surfaces->processes.items[i]);
	}
	for (size_t i = 0; i < surfaces->threads.count; i++)
		free(surfaces->threads.items[i]);
	for (size_t i = 0; i < surfaces->all.count; i++)
		free(surfaces->all.items[i]);
	free(surfaces->processes.items);
	free(surfaces->threads.items);
	free(surfaces->all.items);
	free(surfaces->waiting.items);
	tuple_table_release(&surfaces->pids);
	tuple_table_release(&surfaces->tids);
	string_table_release(&surfaces->keys);
	string_table_release(&surfaces->janks);
	buffer_release(&surfaces->program);
	buffer_release(&surfaces->scratch);
}
