#include "trace/threads.h"

#include "stream/short_name.h"

bool lasting_name_set(struct lasting_name *name, struct text text)
{
	if (text_equal(buffer_text(&name->text), text))
		return false;
	name->text.size = 0;
	buffer_add(&name->text, text);
	name->watch = (struct reset_watch){ 0 };
	return true;
}

struct trace_thread *trace_threads_find(struct trace_threads *threads, int64_t tid)
{
	uint32_t id;
	return tuple_table_find(&threads->tids, &tid, sizeof(tid), &id) ? threads->list.items[id]
									: NULL;
}

static void set_main_thread(struct trace_process *process, struct trace_thread *thread)
{
	process->main = thread;
	thread->led_process = process;
}

struct trace_thread *trace_threads_add(struct trace_threads *threads, int64_t tid)
{
	uint32_t id = tuple_table_intern(&threads->tids, &tid, sizeof(tid));
	ARRAY_EXTEND(threads->list, (size_t)id + 1);
	struct trace_thread **thread = &threads->list.items[id];
	if (!*thread) {
		*thread = NEW(struct trace_thread);
		**thread =
			(struct trace_thread){ .tid = tid, .pid = NO_ID, .id = id, .cpu = NO_ID };
		if (tuple_table_find(&threads->pids, &tid, sizeof(tid), &id))
			set_main_thread(threads->processes.items[id], *thread);
	}
	return *thread;
}

struct trace_thread *trace_threads_idle(struct trace_threads *threads, int64_t cpu)
{
	struct trace_thread *thread = trace_threads_add(threads, CPU_HOLDER + 1 + cpu);
	if (thread->tid) {
		thread->tid = 0;
		buffer_printf(&thread->name.text, "swapper/%" PRId64, cpu);
	}
	return thread;
}

struct trace_process *trace_threads_process(struct trace_threads *threads, int64_t pid)
{
	if (!pid || pid == NO_ID)
		return NULL;
	uint32_t id = tuple_table_intern(&threads->pids, &pid, sizeof(pid));
	if (id == threads->processes.count) {
		struct trace_process *process = NEW(struct trace_process);
		process->pid = pid;
		struct trace_thread *main_thread = trace_threads_find(threads, pid);
		if (main_thread)
			set_main_thread(process, main_thread);
		ARRAY_PUSH(threads->processes, process);
	}
	return threads->processes.items[id];
}

static void destroy(struct trace_thread *thread)
{
	for (size_t i = 0; i < thread->markers.count; i++)
		buffer_release(&thread->markers.items[i].name.text);
	free(thread->markers.items);
	buffer_release(&thread->name.text);
	buffer_release(&thread->reason.text);
	free(thread->calls.items);
	free(thread);
}

void trace_threads_remove(struct trace_threads *threads, struct trace_thread *thread)
{
	threads->list.items[thread->id] = NULL;
	threads->recent[(uint64_t)thread->tid % COUNT_OF(threads->recent)] = NULL;
	struct trace_process *process = thread->led_process;
	if (process && !process->has_full_name)
		lasting_name_set(&process->name, buffer_text(&thread->name.text));
	if (process)
		process->main = NULL;
	destroy(thread);
}

void trace_threads_release(struct trace_threads *threads)
{
	for (size_t i = 0; i < threads->list.count; i++)
		if (threads->list.items[i])
			destroy(threads->list.items[i]);
	free(threads->list.items);
	tuple_table_release(&threads->tids);
	for (size_t i = 0; i < threads->processes.count; i++) {
		buffer_release(&threads->processes.items[i]->name.text);
		free(threads->processes.items[i]);
	}
	free(threads->processes.items);
	tuple_table_release(&threads->pids);
}

void trace_thread_set_name(struct trace_thread *thread, struct text name, bool is_sure)
{
	thread->name_is_sure = is_sure;
	if (!is_kernel_form(name, buffer_text(&thread->name.text)))
		lasting_name_set(&thread->name, name);
}
