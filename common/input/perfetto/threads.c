/*
 * The names and processes of threads, which a trace may give long after their events. A tid has one
 * life after another, each from a birth or a change of process. What is first said in a life holds
 * from its start, and a change from its own time.
 */
#include "input/perfetto/perfetto.h"

enum { TREE_PROCESS = 1, TREE_THREAD };
enum { PROCESS_PID = 1, PROCESS_COMMAND = 3, PROCESS_INNER_PID = 6 };
enum { THREAD_TID = 1, THREAD_NAME, THREAD_PID, THREAD_INNER_TID };

/* A birth, or what one packet says of a thread. */
struct thread_fact {
	int64_t tid, pid;
	uint64_t time;
	size_t serial;
	uint32_t name, command; /* in `names`, where 0 is empty */
	bool is_birth;
};

struct perfetto_threads {
	ARRAY(struct thread_fact) facts;
	struct string_table names;
	/* By a process, and an id in its pid namespace: the kernel's own id. */
	struct tuple_table inner_keys;
	ARRAY(int64_t) outer_ids;
	number_list ids;
};

struct perfetto_threads *perfetto_threads_create(void)
{
	struct perfetto_threads *threads = NEW(struct perfetto_threads);
	string_table_intern(&threads->names, TEXT(""));
	return threads;
}

static void add_fact(struct perfetto_threads *threads, struct thread_fact fact)
{
	fact.serial = threads->facts.count;
	ARRAY_PUSH(threads->facts, fact);
}

void perfetto_threads_add_birth(struct perfetto *perfetto, int64_t tid, uint64_t time)
{
	if (time < INT64_MAX)
		add_fact(perfetto->threads,
			 (struct thread_fact){ tid, NO_ID, time, .is_birth = true });
}

/* The last of its ids is that of the innermost namespace. */
static void add_inner_id(struct perfetto *perfetto, struct text message, unsigned field,
			 struct thread_fact fact)
{
	struct perfetto_threads *threads = perfetto->threads;
	read_repeated(&perfetto->source, message, field, &threads->ids);
	if (!threads->ids.count)
		return;
	int64_t key[2] = { fact.pid, (int32_t)threads->ids.items[threads->ids.count - 1] };
	size_t index = tuple_table_intern(&threads->inner_keys, key, sizeof(key));
	ARRAY_EXTEND(threads->outer_ids, index + 1);
	threads->outer_ids.items[index] = fact.tid;
}

int64_t perfetto_threads_outer_id(struct perfetto *perfetto, int64_t process, int64_t id)
{
	struct perfetto_threads *threads = perfetto->threads;
	int64_t key[2] = { process, id };
	uint32_t index;
	bool found = tuple_table_find(&threads->inner_keys, key, sizeof(key), &index);
	return found ? threads->outer_ids.items[index] : id;
}

static void add_process(struct perfetto *perfetto, struct text process, uint64_t time)
{
	struct thread_fact fact = { .time = time };
	struct text command = { 0 };
	struct cursor rest = cursor_over(process);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number == PROCESS_PID)
			fact.tid = fact.pid = (int32_t)field.value;
		else if (field.number == PROCESS_COMMAND && !command.at)
			command = field.bytes;
	}
	fact.command = command.size ? string_table_intern(&perfetto->threads->names, command) : 0;
	add_fact(perfetto->threads, fact);
	add_inner_id(perfetto, process, PROCESS_INNER_PID, fact);
}

static void add_thread(struct perfetto *perfetto, struct text bytes, uint64_t time)
{
	struct small_message thread;
	read_small_message(&perfetto->source, bytes, &thread);
	int64_t pid = field_id(&thread, THREAD_PID);
	struct thread_fact fact = { field_id(&thread, THREAD_TID), pid ? pid : NO_ID, time };
	fact.name =
		string_table_intern(&perfetto->threads->names, field_bytes(&thread, THREAD_NAME));
	add_fact(perfetto->threads, fact);
	if (has_field(&thread, THREAD_INNER_TID))
		add_inner_id(perfetto, bytes, THREAD_INNER_TID, fact);
}

void perfetto_threads_add_tree(struct perfetto *perfetto, const struct payload *payload)
{
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number == TREE_PROCESS)
			add_process(perfetto, field.bytes, payload->time);
		else if (field.number == TREE_THREAD)
			add_thread(perfetto, field.bytes, payload->time);
	}
}

static int compare_facts(const void *left, const void *right)
{
	const struct thread_fact *a = left, *b = right;
	return a->tid != b->tid	    ? COMPARE(a->tid, b->tid)
	       : a->time != b->time ? COMPARE(a->time, b->time)
				    : COMPARE(a->serial, b->serial);
}

/* A command stands in for a main thread's name only where no switch will give the kernel's. */
static void announce(struct perfetto *perfetto, struct thread_fact fact)
{
	const struct string_table *names = &perfetto->threads->names;
	struct trace_event event = perfetto_event(perfetto, TRACE_THREAD_NAME, fact.time);
	event.target = fact.tid;
	event.target_pid = fact.pid;
	event.target_name = string_table_text(names, fact.name);
	event.name = string_table_text(names, fact.command);
	if (!fact.name && !perfetto_ftrace_has_switches(perfetto))
		event.target_name =
			text_starts_with(event.name, "/") ? text_base_name(event.name) : event.name;
	if (fact.time)
		perfetto_hold_event(perfetto, &event);
	else
		trace_model_add(perfetto->model, &event);
}

static bool continues(struct thread_fact life, struct thread_fact next)
{
	return next.tid == life.tid && !next.is_birth &&
	       (next.pid == life.pid || next.pid == NO_ID || life.pid == NO_ID);
}

/*
 * Announces the life that starts at `first`, and returns its end. Its command is the last, since
 * an Android app starts as a copy of the zygote.
 */
static size_t announce_life(struct perfetto *perfetto, size_t first)
{
	const struct thread_fact *facts = perfetto->threads->facts.items;
	struct thread_fact life = facts[first];
	if (life.is_birth)
		life.time++; /* after the kernel's event */
	else if (!first || facts[first - 1].tid != life.tid)
		life.time = 0;
	uint32_t name = life.name;
	size_t end = first + 1;
	for (; end < perfetto->threads->facts.count && continues(life, facts[end]); end++) {
		struct thread_fact fact = facts[end];
		life.pid = fact.pid == NO_ID ? life.pid : fact.pid;
		life.command = fact.command ? fact.command : life.command;
		if (fact.name && (!name || fact.time <= life.time))
			life.name = fact.name;
		else if (fact.name && fact.name != name)
			announce(perfetto, fact);
		name = fact.name ? fact.name : name;
	}
	if (!life.is_birth || end > first + 1)
		announce(perfetto, life);
	return end;
}

void perfetto_threads_begin(struct perfetto *perfetto)
{
	ARRAY_SORT(perfetto->threads->facts, compare_facts);
	for (size_t first = 0; first < perfetto->threads->facts.count;)
		first = announce_life(perfetto, first);
}

void perfetto_threads_finish(struct perfetto *perfetto)
{
	struct perfetto_threads *threads = perfetto->threads;
	free(threads->facts.items);
	string_table_release(&threads->names);
	tuple_table_release(&threads->inner_keys);
	free(threads->outer_ids.items);
	free(threads->ids.items);
	free(threads);
}
