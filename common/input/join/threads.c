#include "input/join/threads.h"

#include "base/number.h"
#include "input/notes.h"
#include "stream/fields.h"
#include "stream/record.h"

/* The kernel keeps 15 bytes of a name, and a stream drops the last if that is a space. */
enum { SHORTENED_NAME_BYTES = 14 };

uint32_t recorded_index(struct recorded_threads *threads, int64_t tid)
{
	uint32_t index = tuple_table_intern(&threads->tids, &tid, sizeof(tid));
	if (index == threads->list.count)
		ARRAY_PUSH(threads->list, (struct recorded_thread){ tid, NO_ID, tid, NULL });
	return index;
}

uint32_t recorded_add(struct recorded_threads *threads, int64_t tid, int64_t pid, struct text name)
{
	uint32_t index = recorded_index(threads, tid);
	struct recorded_thread *thread = &threads->list.items[index];
	if (thread->pid == pid && thread->name && text_is(name, thread->name))
		return index;
	free(thread->name);
	thread->name = text_copy(name);
	thread->pid = pid;
	if (pid != NO_ID && tid > 0)
		tuple_table_intern(&threads->pids, &pid, sizeof(pid));
	threads->changes++;
	return index;
}

bool recorded_note_alias(struct recorded_threads *threads, struct text record)
{
	struct text value;
	int64_t recorded, traced;
	if (!record_is(record, TID_ALIAS_RECORD) || !record_find(record, "recorded", &value) ||
	    !parse_signed(value, &recorded) || !record_find(record, "traced", &value) ||
	    !parse_signed(value, &traced))
		return false;
	uint32_t index = recorded_index(threads, recorded);
	threads->list.items[index].traced_tid = traced;
	size_t at = tuple_table_intern(&threads->aliases, &traced, sizeof(traced));
	ARRAY_EXTEND(threads->aliased, at + 1);
	threads->aliased.items[at] = index;
	threads->changes++;
	return true;
}

int64_t recorded_traced_tid(struct recorded_threads *threads, int64_t tid)
{
	uint32_t index;
	if (!threads->aliases.count || !tuple_table_find(&threads->tids, &tid, sizeof(tid), &index))
		return tid;
	return threads->list.items[index].traced_tid;
}

const struct recorded_thread *recorded_find(struct recorded_threads *threads, int64_t traced_tid)
{
	uint32_t index;
	if (threads->aliases.count &&
	    tuple_table_find(&threads->aliases, &traced_tid, sizeof(traced_tid), &index))
		index = threads->aliased.items[index];
	else if (!tuple_table_find(&threads->tids, &traced_tid, sizeof(traced_tid), &index))
		return NULL;
	const struct recorded_thread *thread = &threads->list.items[index];
	return thread->name && thread->traced_tid == traced_tid && traced_tid > 0 ? thread : NULL;
}

/* In a pid namespace, the recording's processes have other ids than the trace's. */
bool recorded_has_process(struct recorded_threads *threads, int64_t pid)
{
	uint32_t at;
	return !threads->aliases.count && tuple_table_find(&threads->pids, &pid, sizeof(pid), &at);
}

static bool may_be_shortened(const struct dictionary *dictionary, name_id name)
{
	return !name || name_text(dictionary, name).size >= SHORTENED_NAME_BYTES;
}

/* Android keeps the end of a package's name, and everything else the start. */
static bool is_shortened(struct text name, struct text whole)
{
	return name.size < whole.size &&
	       (text_equal(name, (struct text){ whole.at, name.size }) ||
		text_equal(name, text_after(whole, whole.size - name.size)));
}

static name_id better_name(struct dictionary *dictionary, const struct recorded_thread *thread,
			   name_id traced, bool always)
{
	if (!thread || !(always || may_be_shortened(dictionary, traced)))
		return traced;
	struct text recorded = text_of(thread->name);
	return always || !traced || is_shortened(name_text(dictionary, traced), recorded)
		       ? intern_name(dictionary, recorded)
		       : traced;
}

context_id recorded_complete(struct recorded_threads *threads, const struct recorded_thread *thread,
			     struct dictionary *dictionary, context_id traced, bool always)
{
	const struct context given = *context_of(dictionary, traced);
	struct context context = given;
	context.thread_name = better_name(dictionary, thread, context.thread_name, always);
	if (thread && context.pid == NO_ID && thread->tid == thread->traced_tid)
		context.pid = thread->pid;
	int64_t tid;
	name_id waker = fields_find(dictionary, context.fields, KEY_WAKER);
	if (waker && (always || may_be_shortened(dictionary, waker)) &&
	    parse_signed(
		    name_text(dictionary, fields_find(dictionary, context.fields, KEY_WAKER_TID)),
		    &tid)) {
		name_id name = better_name(dictionary, recorded_find(threads, tid), waker, always);
		if (name != waker)
			context.fields = fields_set(dictionary, context.fields, KEY_WAKER, name);
	}
	return memcmp(&context, &given, sizeof(given)) ? intern_context(dictionary, context)
						       : traced;
}

void recorded_release(struct recorded_threads *threads)
{
	for (size_t i = 0; i < threads->list.count; i++)
		free(threads->list.items[i].name);
	free(threads->list.items);
	free(threads->aliased.items);
	tuple_table_release(&threads->tids);
	tuple_table_release(&threads->aliases);
	tuple_table_release(&threads->pids);
}
