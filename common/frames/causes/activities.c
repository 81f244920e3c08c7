#include "frames/causes/activities.h"

#include "stream/fields.h"
#include "stream/thread_state.h"

static uint32_t keep_name(struct activities *activities, name_id name)
{
	const struct dictionary *dictionary = activities->view->dictionary;
	if (!name)
		return 0;
	uint32_t *known = memo_at(&activities->by_name, dictionary, name);
	if (!*known)
		*known = 1 + string_table_intern(&activities->texts, name_text(dictionary, name));
	return *known;
}

static enum activity_state state_of(const struct dictionary *dictionary,
				    const struct context *context, bool has_marker)
{
	if (context->state_unknown)
		return has_marker ? IS_IN_MARKER : IS_UNSEEN;
	if (!context->off_cpu)
		return IS_RUNNING;
	enum thread_state state = context_state(dictionary, context);
	if (context->preempted || state == THREAD_RUNNABLE)
		return IS_READY;
	return state == THREAD_UNINTERRUPTIBLE ? IS_BLOCKED : IS_ASLEEP;
}

static int64_t number_in(const struct dictionary *dictionary, name_id name)
{
	int64_t number;
	return name && parse_signed(name_text(dictionary, name), &number) ? number : NO_ID;
}

struct named_thread {
	name_id name, process;
	int64_t tid, pid;
};

/* A main thread's own name is often the stump of its process's. */
static uint32_t describe_thread(struct activities *activities, struct named_thread thread,
				int64_t own_pid)
{
	const struct dictionary *dictionary = activities->view->dictionary;
	struct text name = name_text(dictionary, thread.name);
	struct text process = text_base_name(name_text(dictionary, thread.process));
	bool is_main = thread.tid != NO_ID && thread.tid == thread.pid;
	bool is_foreign = thread.process && own_pid != NO_ID && thread.pid != own_pid;
	struct buffer *out = &activities->scratch;
	out->size = 0;
	if (is_foreign && (is_main || text_equal(name, process)))
		buffer_add(out, process);
	else if (is_main && thread.pid == own_pid &&
		 (!thread.name || text_find(name, ".") ||
		  (text_find(process, ".") && !text_equal(name, process))))
		buffer_add(out, TEXT("the main thread"));
	else if (!thread.name && thread.tid == NO_ID)
		buffer_add(out, TEXT("the frame's thread"));
	else if (!thread.name)
		buffer_printf(out, "thread %" PRId64, thread.tid);
	else if (is_foreign)
		buffer_printf(out, "%.*s of %.*s", TEXT_ARG(name), TEXT_ARG(process));
	else
		return keep_name(activities, thread.name);
	return 1 + string_table_intern(&activities->texts, buffer_text(out));
}

/* Fast path of describe_thread(): a few threads recur in every frame. */
static uint32_t thread_text(struct activities *activities, struct named_thread thread,
			    int64_t own_pid)
{
	if (dictionary_was_reset(activities->view->dictionary, &activities->watch))
		tuple_table_release(&activities->threads);
	int64_t key[] = { (int64_t)((uint64_t)thread.name << 32 | thread.process), thread.tid,
			  thread.pid, own_pid };
	size_t known = activities->threads.count;
	uint32_t index = tuple_table_intern(&activities->threads, key, sizeof(key));
	ARRAY_EXTEND(activities->thread_texts, (size_t)index + 1);
	if (index == known)
		activities->thread_texts.items[index] =
			describe_thread(activities, thread, own_pid);
	return activities->thread_texts.items[index];
}

/* `fields` are by built-in key. */
static void add_frame_details(struct activities *activities, const struct context *context,
			      const name_id *fields, struct activity *activity,
			      struct circumstances *details)
{
	const struct dictionary *dictionary = activities->view->dictionary;
	size_t core = CORE_UNKNOWN;
	activity->kind = keep_name(activities, fields[KEY_KIND]);
	activity->phase = keep_name(activities, fields[KEY_PHASE]);
	details->tid = context->tid;
	details->culprit_tid = number_in(dictionary, fields[KEY_CULPRIT_TID]);
	struct named_thread waiter = { context->thread_name, fields[KEY_PROCESS], context->tid,
				       context->pid };
	struct named_thread culprit = { fields[KEY_CULPRIT], fields[KEY_CULPRIT_PROCESS],
					details->culprit_tid,
					number_in(dictionary, fields[KEY_CULPRIT_PID]) };
	activity->waiter = thread_text(activities, waiter, context->pid);
	activity->culprit = culprit.tid == waiter.tid
				    ? activity->waiter
				    : thread_text(activities, culprit, context->pid);
	details->waker_tid = number_in(dictionary, fields[KEY_WAKER_TID]);
	details->waits_on = keep_name(activities, fields[KEY_WAITS_ON]);
	details->khz = (uint32_t)MIN(MAX(number_in(dictionary, fields[KEY_KHZ]), 0), UINT32_MAX);
	if (fields[KEY_CORE] &&
	    find_word(CORE_NAMES, name_text(dictionary, fields[KEY_CORE]), &core))
		details->core = (uint16_t)core;
	details->has_waker = fields[KEY_WAKER] != 0;
	details->is_inferred = fields[KEY_INFERRED] &&
			       text_find(name_text(dictionary, fields[KEY_INFERRED]), "waker");
}

static uint32_t learn(struct activities *activities, const struct context *context,
		      bool is_in_frame)
{
	const struct dictionary *dictionary = activities->view->dictionary;
	if (!context_lasts(context) && !event_is_clock(name_text(dictionary, context->event)))
		return NO_CIRCUMSTANCES;
	name_id fields[BUILT_IN_KEYS] = { 0 };
	for (fields_id at = context->fields; at; at = field_of(dictionary, at)->previous)
		if (field_of(dictionary, at)->key < BUILT_IN_KEYS)
			fields[field_of(dictionary, at)->key] = field_of(dictionary, at)->value;
	struct activity activity = {
		.thread = keep_name(activities,
				    fields[KEY_VIA] ? fields[KEY_CULPRIT] : context->thread_name),
		.via = keep_name(activities, fields[KEY_VIA]),
		.event = keep_name(activities, context->event),
		.state = state_of(dictionary, context, fields[KEY_MARKER]),
	};
	struct circumstances details = { 0 };
	if (is_in_frame)
		add_frame_details(activities, context, fields, &activity, &details);
	activities->has_blame |= activity.via != 0;
	details.activity = 1 + tuple_table_intern(&activities->table, &activity, sizeof(activity));
	return tuple_table_intern(&activities->circumstances, &details, sizeof(details));
}

/* Fast path of learn(), which reads no label: many contexts differ only in their slice. */
static uint32_t learn_or_recall(struct activities *activities, context_id id, bool is_in_frame)
{
	const struct dictionary *dictionary = activities->view->dictionary;
	const struct context *context = context_of(dictionary, id);
	const struct field *last = field_of(dictionary, context->fields);
	if (last->key < BUILT_IN_KEYS)
		return learn(activities, context, is_in_frame);
	uint32_t *known = memo_at(&activities->by_unlabelled, dictionary, last->previous);
	if (*known) {
		struct context earlier = *context_of(dictionary, *known - 1);
		earlier.fields = context->fields;
		if (tuples_equal((const char *)&earlier, (const char *)context, sizeof(earlier)))
			return *memo_at(&activities->by_context, dictionary, *known - 1) - 2;
	}
	*known = id + 1;
	return learn(activities, context, is_in_frame);
}

/* Each segment is a run of its own, with other ids for the same threads. */
static void count_threads(struct activities *activities, int64_t tid, uint32_t thread)
{
	if (activities->segment != activities->view->segment.number) {
		activities->segment = activities->view->segment.number;
		activities->first_tid = tid;
		activities->first_thread = thread;
	}
	activities->has_several_threads |= tid != activities->first_tid ||
					   (tid == NO_ID && thread != activities->first_thread);
}

uint32_t find_circumstances(struct activities *activities, const struct sample *sample,
			    bool is_in_frame)
{
	const struct dictionary *dictionary = activities->view->dictionary;
	const struct context *context = context_of(dictionary, sample->context);
	uint32_t *known = memo_at(&activities->by_context, dictionary, sample->context);
	if (!*known)
		*known = learn_or_recall(activities, sample->context, is_in_frame) + 2;
	uint32_t found = *known - 2;
	if (found != NO_CIRCUMSTANCES && !is_in_frame)
		count_threads(activities, context->tid,
			      activity_at(activities, circumstances_at(activities, found)->activity)
				      ->thread);
	return found;
}

void activities_release(struct activities *activities)
{
	tuple_table_release(&activities->table);
	tuple_table_release(&activities->circumstances);
	string_table_release(&activities->texts);
	memo_release(&activities->by_context);
	memo_release(&activities->by_name);
	memo_release(&activities->by_unlabelled);
	tuple_table_release(&activities->threads);
	free(activities->thread_texts.items);
	buffer_release(&activities->scratch);
}
