/* What is first said of a thread holds from the trace's start, and a change from its own time. */
#include "input/perfetto/perfetto.h"

enum { TREE_PROCESS = 1, TREE_THREAD };
enum { PROCESS_PID = 1, PROCESS_COMMAND = 3, THREAD_TID = 1, THREAD_NAME, THREAD_PID };

struct identity {
	int64_t pid;
	uint32_t name; /* in `names`, where 0 is empty */
};

struct known_thread {
	struct identity first, last;
	uint32_t command; /* of a main thread */
};

struct perfetto_threads {
	struct tuple_table tids;
	ARRAY(struct known_thread) list; /* by tid */
	struct string_table names;
};

struct perfetto_threads *perfetto_threads_create(void)
{
	struct perfetto_threads *threads = NEW(struct perfetto_threads);
	string_table_intern(&threads->names, TEXT(""));
	return threads;
}

static struct known_thread *find_thread(struct perfetto_threads *threads, int64_t tid, int64_t pid)
{
	size_t index = tuple_table_intern(&threads->tids, &tid, sizeof(tid));
	if (index == threads->list.count)
		ARRAY_PUSH(threads->list,
			   (struct known_thread){ .first.pid = pid, .last.pid = pid });
	return &threads->list.items[index];
}

static struct trace_event naming(const struct perfetto *perfetto, int64_t tid,
				 struct identity identity, uint64_t time)
{
	struct trace_event event = perfetto_event(perfetto, TRACE_THREAD_NAME, time);
	event.target = tid;
	event.target_pid = identity.pid;
	event.target_name = string_table_text(&perfetto->threads->names, identity.name);
	return event;
}

void perfetto_threads_add(struct perfetto *perfetto, const struct payload *payload, int64_t tid,
			  int64_t pid, struct text name)
{
	struct perfetto_threads *threads = perfetto->threads;
	struct known_thread *thread = find_thread(threads, tid, pid);
	struct identity now = { pid, string_table_intern(&threads->names, name) };
	if (pid == thread->last.pid && (!now.name || now.name == thread->last.name))
		return;
	if (pid == thread->first.pid && (!thread->first.name || !payload->has_time)) {
		thread->first = now;
	} else if (payload->has_time) {
		struct trace_event event = naming(perfetto, tid, now, payload->time);
		perfetto_hold_event(perfetto, &event);
	}
	thread->last = now;
}

static void add_process(struct perfetto *perfetto, const struct payload *payload,
			struct text process)
{
	int64_t pid = 0;
	struct text command = { 0 };
	struct cursor rest = cursor_over(process);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number == PROCESS_PID)
			pid = (int32_t)field.value;
		else if (field.number == PROCESS_COMMAND && !command.at)
			command = field.bytes;
	}
	perfetto_threads_add(perfetto, payload, pid, pid, TEXT(""));
	/* The last, since an Android app starts as a copy of the zygote. */
	if (command.size)
		find_thread(perfetto->threads, pid, pid)->command =
			string_table_intern(&perfetto->threads->names, command);
}

void perfetto_threads_add_tree(struct perfetto *perfetto, const struct payload *payload)
{
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number == TREE_PROCESS) {
			add_process(perfetto, payload, field.bytes);
		} else if (field.number == TREE_THREAD) {
			struct small_message thread;
			read_small_message(&perfetto->source, field.bytes, &thread);
			int64_t pid = field_id(&thread, THREAD_PID);
			perfetto_threads_add(perfetto, payload, field_id(&thread, THREAD_TID),
					     pid ? pid : NO_ID, field_bytes(&thread, THREAD_NAME));
		}
	}
}

/* A command stands in for a main thread's name only where no switch will give the kernel's. */
void perfetto_threads_begin(struct perfetto *perfetto)
{
	const struct perfetto_threads *threads = perfetto->threads;
	const int64_t *tids = threads->tids.keys;
	for (size_t i = 0; i < threads->list.count; i++) {
		const struct known_thread *thread = &threads->list.items[i];
		struct trace_event event = naming(perfetto, tids[i], thread->first, 0);
		struct text command = string_table_text(&threads->names, thread->command);
		if (!event.target_name.size && !perfetto_ftrace_has_switches(perfetto))
			event.target_name =
				text_starts_with(command, "/") ? text_base_name(command) : command;
		if (event.target_pid == event.target)
			event.name = command;
		trace_model_add(perfetto->model, &event);
	}
}

void perfetto_threads_finish(struct perfetto *perfetto)
{
	struct perfetto_threads *threads = perfetto->threads;
	tuple_table_release(&threads->tids);
	free(threads->list.items);
	string_table_release(&threads->names);
	free(threads);
}
