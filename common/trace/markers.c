/* Opens and closes markers. Those that are on no thread's stack go on to tracks.h. */
#include "base/limits.h"
#include "trace/model_parts.h"

#define NO_NAME "[unnamed]"

/* Of those that end together, the inner one comes first. */
static bool is_due_before(struct due_end a, struct due_end b)
{
	return a.time != b.time ? a.time < b.time : a.serial > b.serial;
}

static uint64_t add_due_end(struct trace_model *model, uint64_t duration, int64_t tid)
{
	struct due_end end = { model->now + duration, ++model->serials, tid };
	ARRAY_PUSH(model->due_ends, end);
	struct due_end *heap = model->due_ends.items;
	size_t at = model->due_ends.count - 1;
	for (; at && is_due_before(end, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = end;
	return end.serial;
}

static struct due_end take_due_end(struct trace_model *model)
{
	struct due_end *heap = model->due_ends.items;
	size_t count = --model->due_ends.count, at = 0;
	struct due_end first = heap[0], last = heap[count];
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && is_due_before(heap[child + 1], heap[child]);
		if (!is_due_before(heap[child], last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return first;
}

static void charge_innermost(struct trace_model *model, struct trace_thread *thread)
{
	if (thread->depth)
		thread->markers.items[thread->depth - 1].self +=
			model->now - thread->markers_changed;
	thread->markers_changed = model->now;
}

/* What follows the last " (" in "NAME (REST", which leaves NAME. */
static struct text take_parenthesis(struct text *text)
{
	for (size_t at = text->size; at >= 2; at--) {
		if (text->at[at - 2] == ' ' && text->at[at - 1] == '(') {
			struct text rest = text_after(*text, at);
			text->size = at - 2;
			return rest;
		}
	}
	return TEXT("");
}

static int64_t tid_before_parenthesis(struct text text)
{
	uint64_t tid;
	return parse_decimal(text_take_until(&text, ')'), &tid) && tid <= INT32_MAX ? (int64_t)tid
										    : 0;
}

/* "NAME (N) at METHOD waiters=...". Newer runtimes give an id of their own as N, and no tid. */
static void find_monitor_owner(struct trace_model *model, const struct trace_thread *thread,
			       struct open_marker *marker, struct text rest)
{
	const char *end = text_find(rest, ") at ");
	if (!end && !(end = text_find(rest, ") waiters=")))
		end = text_end(rest);
	marker->owner = text_between(rest.at, end);
	int64_t tid = tid_before_parenthesis(take_parenthesis(&marker->owner));
	const struct trace_thread *owner = trace_threads_find(&model->threads, tid);
	if (thread->pid != NO_ID && text_is(marker->owner, "main"))
		marker->owner_tid = thread->pid;
	else if (owner && thread->pid != NO_ID && owner->pid == thread->pid)
		marker->owner_tid = tid;
}

/* Android's runtime and libc name a lock's owner in the marker of the wait for it. */
static void find_owner(struct trace_model *model, const struct trace_thread *thread,
		       struct open_marker *marker)
{
	struct text name = buffer_text(&marker->name.text);
	marker->owner = TEXT("");
	marker->owner_tid = 0;
	if (text_take_prefix(&name, "monitor contention with owner ")) {
		find_monitor_owner(model, thread, marker, name);
	} else if (text_starts_with(name, "Lock contention on ")) {
		struct text rest = take_parenthesis(&name);
		if (text_take_prefix(&rest, "owner tid: "))
			marker->owner_tid = tid_before_parenthesis(rest);
	}
}

static bool names_owner(const struct open_marker *marker)
{
	return marker->owner.size || marker->owner_tid;
}

/* The slot past the open markers, filled in. */
static struct open_marker *next_marker(struct trace_model *model, struct trace_thread *thread,
				       const struct trace_event *event)
{
	ARRAY_EXTEND(thread->markers, thread->depth + 1);
	struct open_marker *marker = &thread->markers.items[thread->depth];
	lasting_name_set(&marker->name, event->name);
	marker->begin = model->now;
	marker->self = marker->serial = 0;
	marker->is_from_kernel = event->cpu != NO_ID;
	marker->is_partial = event->is_partial;
	return marker;
}

/* It need not be the innermost, since complete markers can overlap. */
static void close_marker(struct trace_model *model, struct trace_thread *thread, size_t index,
			 bool is_partial)
{
	charge_innermost(model, thread);
	struct open_marker *markers = thread->markers.items;
	pieces_write_marker(&model->pieces, thread, &markers[index], model->now, is_partial);
	thread->lock_markers -= names_owner(&markers[index]);
	if (index == --thread->depth)
		return;
	struct open_marker closed = markers[index];
	memmove(markers + index, markers + index + 1, (thread->depth - index) * sizeof(closed));
	markers[thread->depth] = closed;
}

/* A thread that nests so deep has most likely left these open by mistake. */
static void abandon_outer_half(struct trace_model *model, struct trace_thread *thread)
{
	if (!model->troubles.deep_markers.count)
		model->troubles.first_deep_tid = thread->tid;
	for (size_t i = LIMIT_MARKER_DEPTH / 2; i--;) {
		close_marker(model, thread, i, true);
		trouble_note(model, &model->troubles.deep_markers);
	}
}

static struct open_marker *open_marker(struct trace_model *model, struct trace_thread *thread,
				       const struct trace_event *event)
{
	pieces_cut(&model->pieces, thread, model->now);
	if (thread->depth == LIMIT_MARKER_DEPTH)
		abandon_outer_half(model, thread);
	charge_innermost(model, thread);
	struct open_marker *marker = next_marker(model, thread, event);
	find_owner(model, thread, marker);
	thread->lock_markers += names_owner(marker);
	thread->depth++;
	return marker;
}

/* Of a marker that an event will end. Those of complete markers count from 1. */
static uint64_t serial_of_cookie(uint64_t cookie)
{
	return cookie ? cookie | UINT64_C(1) << 63 : 0;
}

static void close_never_ended(struct trace_model *model, struct trace_thread *thread, size_t outer)
{
	for (size_t i = thread->depth; --i > outer;) {
		if (thread->markers.items[i].serial == NEVER_ENDED) {
			close_marker(model, thread, i, true);
			model->troubles.unfinished_markers++;
		}
	}
}

static bool close_innermost(struct trace_model *model, struct trace_thread *thread, uint64_t serial,
			    struct text name)
{
	for (size_t i = thread ? thread->depth : 0; i--;) {
		const struct open_marker *marker = &thread->markers.items[i];
		if (marker->serial == serial &&
		    (!name.size || text_equal(name, buffer_text(&marker->name.text)))) {
			pieces_cut(&model->pieces, thread, model->now);
			close_never_ended(model, thread, i);
			close_marker(model, thread, i, false);
			return true;
		}
	}
	return false;
}

void markers_abandon(struct trace_model *model, struct trace_thread *thread, bool only_from_kernel)
{
	for (size_t i = thread->depth; i--;) {
		if (thread->markers.items[i].is_from_kernel || !only_from_kernel) {
			close_marker(model, thread, i, true);
			model->troubles.unfinished_markers++;
		}
	}
}

void markers_end_due(struct trace_model *model, uint64_t time)
{
	while (model->due_ends.count && model->due_ends.items[0].time <= time) {
		struct due_end end = take_due_end(model);
		model->now = end.time;
		if (end.tid == NO_ID)
			tracks_end_serial(&model->tracks, &model->pieces, end.serial, end.time);
		else
			close_innermost(model, trace_threads_find(&model->threads, end.tid),
					end.serial, TEXT(""));
	}
}

static void begin_on_track(struct trace_model *model, const struct trace_event *event,
			   const struct trace_thread *thread, uint64_t serial)
{
	if (event->is_unnestable && tracks_is_open(&model->tracks, event))
		return;
	if (model->tracks.open_count == LIMIT_OPEN_ASYNC_MARKERS) {
		for (size_t count = tracks_shed(&model->tracks, &model->pieces, model->now);
		     count--;)
			trouble_note(model, &model->troubles.shed_markers);
	}
	tracks_begin(&model->tracks, event, thread, serial);
}

static void add_complete(struct trace_model *model, const struct trace_event *event,
			 struct trace_thread *thread, uint64_t duration)
{
	if (duration >= NO_TIME - model->now) {
		trouble_note(model, &model->troubles.bad_times);
	} else if (event->track.size || !thread) {
		begin_on_track(model, event, thread, add_due_end(model, duration, NO_ID));
	} else if (duration && thread->depth == LIMIT_MARKER_DEPTH) {
		trouble_note(model, &model->troubles.skipped_markers);
	} else if (duration) {
		struct open_marker *marker = open_marker(model, thread, event);
		marker->serial = add_due_end(model, duration, thread->tid);
	} else {
		pieces_write_marker(&model->pieces, thread, next_marker(model, thread, event),
				    model->now, false);
	}
	markers_end_due(model, model->now);
}

static void add_named(struct trace_model *model, const struct trace_event *event,
		      struct trace_thread *thread)
{
	if (event->kind == TRACE_BEGIN && thread) {
		open_marker(model, thread, event)->serial = serial_of_cookie(event->cookie);
	} else if (event->kind == TRACE_COMPLETE || event->kind == TRACE_INSTANT) {
		add_complete(model, event, thread,
			     event->kind == TRACE_COMPLETE ? event->duration : 0);
	} else if (event->kind == TRACE_ASYNC_BEGIN) {
		begin_on_track(model, event, thread, 0);
	} else if (event->kind == TRACE_COUNTER &&
		   !tracks_set_counter(&model->tracks, &model->pieces, event)) {
		trouble_note(model, &model->troubles.extra_counters);
	}
}

static void end_marker(struct trace_model *model, const struct trace_event *event,
		       struct trace_thread *thread)
{
	bool is_matched = event->kind == TRACE_END
				  ? close_innermost(model, thread, serial_of_cookie(event->cookie),
						    event->name)
				  : tracks_end(&model->tracks, &model->pieces, event);
	if (!is_matched)
		trouble_note(model, &model->troubles.unmatched_ends);
}

/* It ends where a character does. */
static struct text within_limit(struct text name)
{
	enum { CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80, LONGEST_CHARACTER = 4 };
	if (name.size <= LIMIT_MARKER_NAME_BYTES)
		return name;
	name.size = LIMIT_MARKER_NAME_BYTES;
	for (int i = 1;
	     i < LONGEST_CHARACTER && (name.at[name.size] & CONTINUATION_MASK) == CONTINUATION; i++)
		name.size--;
	return name;
}

void markers_add(struct trace_model *model, const struct trace_event *event,
		 struct trace_thread *thread)
{
	bool is_end = event->kind == TRACE_END || event->kind == TRACE_ASYNC_END;
	struct trace_event mended;
	if (MAX(event->name.size, MAX(event->track.size, event->scope.size)) >
	    LIMIT_MARKER_NAME_BYTES) {
		if (!is_end)
			trouble_note(model, &model->troubles.long_names);
		mended = *event;
		mended.name = within_limit(event->name);
		mended.track = within_limit(event->track);
		mended.scope = within_limit(event->scope);
		event = &mended;
	} else if (!is_end && !text_trim(event->name).size) {
		mended = *event;
		mended.name = TEXT(NO_NAME);
		event = &mended;
	}
	if (thread && thread->calls.count && !event->in_interrupt && event->kind <= TRACE_END)
		binder_leave(model, thread);
	if (is_end)
		end_marker(model, event, thread);
	else
		add_named(model, event, thread);
}
