#include "output/export/track_list.h"

#include "stream/exported_trace.h"
#include "stream/fields.h"

enum { FIRST_SPARE_ID = 5000000 }; /* above every id that Linux gives out */

static bool is_traced(const struct track_list *list)
{
	return list->view->segment.is_traced;
}

static void write_name(struct track_list *list, const struct exported_track *track,
		       struct text category, struct text what, struct text title)
{
	struct json_writer json = trace_start_event(list->file, track, 'M');
	if (category.size)
		json_string(&json, "cat", category);
	json_string(&json, "name", what);
	json_open(&json, "args", '{');
	json_string(&json, "name", title);
	trace_end_event(&json);
}

static void write_title(struct track_list *list, const struct exported_track *track,
			struct text what, struct text title)
{
	write_name(list, track, is_traced(list) ? TEXT(CATEGORY_PICTURE) : TEXT(""), what, title);
}

/* Ids can stand for one segment only, and for one event of a profile; the first keeps them. */
static bool keeps_ids(const struct track_list *list, struct track_key key)
{
	return list->view->segment.number == 1 && (is_traced(list) || key.event == 0);
}

static int64_t choose_pid(struct track_list *list, struct track_key key)
{
	if (keeps_ids(list, key) && is_traced(list))
		return key.pid == NO_ID ? EXPORTED_NO_PID : key.pid;
	return keeps_ids(list, key) && key.pid > 0 ? key.pid : FIRST_SPARE_ID + list->spare_ids++;
}

/* A traced process that keeps its id is named after its main thread instead. */
static void name_process(struct track_list *list, const struct exported_track *track,
			 struct track_key key, const struct context *context)
{
	const struct dictionary *dictionary = list->view->dictionary;
	struct buffer *title = &list->scratch;
	title->size = 0;
	if (context->input)
		buffer_printf(title, "%s: ", name_text(dictionary, context->input).at);
	if (!is_traced(list)) {
		buffer_add(title, name_text(dictionary, context->event));
		if (key.pid != NO_ID && key.pid != track->pid)
			buffer_printf(title, ", process %" PRId64, key.pid);
	} else if (key.pid == NO_ID) {
		buffer_add(title, TEXT("no known process"));
	} else if (key.pid != track->pid) {
		buffer_printf(title, "process %" PRId64, key.pid);
	} else {
		return;
	}
	write_title(list, track, TEXT("process_name"), buffer_text(title));
}

static struct exported_process *find_process(struct track_list *list, struct track_key key)
{
	struct track_key process = { .pid = key.pid, .event = is_traced(list) ? 0 : key.event };
	uint32_t index = tuple_table_intern(&list->process_keys, &process, sizeof(process));
	ARRAY_EXTEND(list->processes, (size_t)index + 1);
	return &list->processes.items[index];
}

static void join_process(struct track_list *list, struct exported_track *track,
			 struct track_key key, const struct context *context)
{
	struct exported_process *process = find_process(list, key);
	if (!process->has_id) {
		*process = (struct exported_process){ .has_id = true, .id = choose_pid(list, key) };
		track->pid = process->id;
		name_process(list, track, key, context);
	}
	track->pid = process->id;
}

void track_list_name_process(struct track_list *list, const struct context *context)
{
	const struct dictionary *dictionary = list->view->dictionary;
	name_id name = fields_find(dictionary, context->fields, KEY_PROCESS);
	struct exported_process *process = find_process(list, (struct track_key){ context->pid });
	if (!name || !process->has_id || process->id != context->pid)
		return;
	uint32_t known = string_table_intern(&list->titles, name_text(dictionary, name)) + 1;
	if (process->name != known)
		write_name(list, &(struct exported_track){ process->id, process->id },
			   TEXT(CATEGORY_MARKER), TEXT("process_name"),
			   name_text(dictionary, name));
	process->name = known;
}

struct exported_track track_list_queue(struct track_list *list, struct text queue)
{
	if (!list->gpu_pid) {
		list->gpu_pid = FIRST_SPARE_ID + list->spare_ids++;
		write_title(list, &(struct exported_track){ list->gpu_pid, list->gpu_pid },
			    TEXT("process_name"), TEXT("GPU"));
	}
	size_t index = string_table_intern(&list->queues, queue);
	bool is_new = index == list->queue_ids.count;
	if (is_new)
		ARRAY_PUSH(list->queue_ids, FIRST_SPARE_ID + list->spare_ids++);
	struct exported_track track = { list->gpu_pid, list->queue_ids.items[index] };
	if (is_new)
		write_title(list, &track, TEXT("thread_name"), queue);
	return track;
}

int64_t track_list_process(struct track_list *list, struct track_key key,
			   const struct context *context)
{
	struct exported_track track = { 0 };
	join_process(list, &track, key, context);
	return track.pid;
}

static void name_thread(struct track_list *list, uint32_t index, struct track_key key,
			struct text name)
{
	uint32_t known = string_table_intern(&list->titles, name) + 1;
	if (list->thread_names.items[index] == known)
		return;
	list->thread_names.items[index] = known;
	const struct exported_track *track = &list->tracks.items[index];
	struct buffer *title = &list->scratch;
	title->size = 0;
	buffer_add(title, name);
	if (key.tid != NO_ID && key.tid != track->tid)
		buffer_printf(title, " %" PRId64, key.tid);
	if (key.content == TRACK_OF_STATES)
		buffer_add(title, TEXT(": sched"));
	else if (key.content == TRACK_OF_STACKS && is_traced(list))
		buffer_printf(title, ": %s", string_table_text(&list->titles, key.event).at);
	else if (key.content != TRACK_OF_STACKS && key.content != TRACK_OF_MARKERS)
		buffer_printf(title, ": %s", string_table_text(&list->titles, key.content - 1).at);
	write_title(list, track, TEXT("thread_name"), buffer_text(title));
	if (key.content == TRACK_OF_MARKERS && key.tid == key.pid && key.pid == track->pid &&
	    !find_process(list, key)->name)
		write_title(list, track, TEXT("process_name"), name);
}

uint32_t track_list_find(struct track_list *list, struct track_key key,
			 const struct context *context)
{
	uint32_t index = tuple_table_intern(&list->track_keys, &key, sizeof(key));
	if (index == list->tracks.count) {
		struct exported_track track = { .category = is_traced(list)
								    ? QUOTED(CATEGORY_PICTURE)
							    : key.content ? QUOTED("label")
									  : QUOTED("stack") };
		bool is_main =
			key.content == (is_traced(list) ? TRACK_OF_MARKERS : TRACK_OF_STACKS);
		track.tid = keeps_ids(list, key) && is_main && key.tid > 0
				    ? key.tid
				    : FIRST_SPARE_ID + list->spare_ids++;
		join_process(list, &track, key, context);
		ARRAY_PUSH(list->tracks, track);
		ARRAY_PUSH(list->thread_names, 0);
	}
	name_thread(list, index, key, name_text(list->view->dictionary, context->thread_name));
	return index;
}

bool track_list_has(struct track_list *list, struct track_key key)
{
	uint32_t index;
	return tuple_table_find(&list->track_keys, &key, sizeof(key), &index);
}

void track_list_end_segment(struct track_list *list)
{
	for (size_t i = 0; i < list->tracks.count; i++)
		track_finish(list->file, &list->tracks.items[i]);
	list->tracks.count = list->thread_names.count = list->processes.count = 0;
	list->queue_ids.count = 0;
	list->gpu_pid = 0;
	string_table_release(&list->queues);
	tuple_table_release(&list->track_keys);
	tuple_table_release(&list->process_keys);
}

void track_list_release(struct track_list *list)
{
	string_table_release(&list->titles);
	free(list->tracks.items);
	free(list->thread_names.items);
	free(list->processes.items);
	free(list->queue_ids.items);
	buffer_release(&list->scratch);
}
