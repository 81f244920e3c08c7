#include "trace/tracks.h"

#include "base/limits.h"

enum { MIN_KEYS_TO_SWEEP = 4096, MOST_SEARCHED = 64 };

struct async_marker {
	struct async_marker *outer; /* with the same key */
	struct track_item item;
	uint64_t begin, inner_time;
	char texts[];
};

struct counter {
	struct track_item item; /* its texts are in its key */
	struct item_ids ids;
	uint64_t since;
	double value;
};

/* Keys start with a word that tells their kind, and two numbers. */
static struct text make_key(struct trace_tracks *tracks, uint64_t kind, int64_t pid,
			    uint64_t number, struct text text)
{
	uint64_t words[] = { kind, (uint64_t)pid, number };
	tracks->key.size = 0;
	buffer_add(&tracks->key, (struct text){ (const char *)words, sizeof(words) });
	buffer_add(&tracks->key, text);
	return buffer_text(&tracks->key);
}

static struct text event_key(struct trace_tracks *tracks, const struct trace_event *event)
{
	return make_key(tracks, false, event->pid, event->cookie, event->scope);
}

static struct text serial_key(struct trace_tracks *tracks, uint64_t serial)
{
	return make_key(tracks, true, 0, serial, TEXT(""));
}

/* Keeps only the keys of open markers, since most cookies are used once. */
static void sweep_keys(struct trace_tracks *tracks)
{
	struct string_table old = tracks->async_keys;
	tracks->async_keys = (struct string_table){ 0 };
	struct async_marker **innermost = tracks->innermost.items;
	for (uint32_t i = 0; i < tracks->innermost.count; i++)
		if (innermost[i])
			innermost[string_table_intern(&tracks->async_keys,
						      string_table_text(&old, i))] = innermost[i];
	tracks->innermost.count = tracks->async_keys.strings.count;
	string_table_release(&old);
}

static struct async_marker *copy_marker(struct track_item item)
{
	struct text *texts[TIMELINE_FIELDS + 3] = { [TIMELINE_FIELDS] = &item.thread_name,
						    &item.name,
						    &item.track };
	for (size_t i = 0; i < TIMELINE_FIELDS; i++)
		texts[i] = verdict_field(&item.verdict, i);
	size_t size = sizeof(struct async_marker);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		size += texts[i]->size;
	struct async_marker *marker = allocate(1, size);
	char *at = marker->texts;
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		char *end = put_text(at, *texts[i]);
		*texts[i] = text_between(at, end);
		at = end;
	}
	marker->item = item;
	return marker;
}

void tracks_begin(struct trace_tracks *tracks, const struct trace_event *event,
		  const struct trace_thread *thread, uint64_t serial)
{
	static const struct frame_verdict no_verdict;
	if (tracks->innermost.count >= MIN_KEYS_TO_SWEEP + 2 * tracks->open_count)
		sweep_keys(tracks);
	struct async_marker *marker = copy_marker((struct track_item){
		.kind = KIND_MARKER,
		.tid = thread ? thread->tid : NO_ID,
		.pid = event->pid == NO_ID && thread ? thread->pid : event->pid,
		.thread_name = thread ? buffer_text(&thread->name.text) : TEXT(""),
		.name = event->name,
		.track = event->track,
		.verdict = event->verdict ? *event->verdict : no_verdict,
		.is_partial = event->is_partial,
	});
	struct text key = serial ? serial_key(tracks, serial) : event_key(tracks, event);
	uint32_t id = string_table_intern(&tracks->async_keys, key);
	ARRAY_EXTEND(tracks->innermost, (size_t)id + 1);
	marker->begin = event->time;
	marker->inner_time = event->inner_time;
	marker->outer = tracks->innermost.items[id];
	tracks->innermost.items[id] = marker;
	tracks->open_count++;
}

/* `link` leads to the marker, from its key or from the one inside it. */
static void end_marker(struct trace_tracks *tracks, struct pieces *pieces,
		       struct async_marker **link, uint64_t time)
{
	struct async_marker *marker = *link;
	struct sample times = { .time = marker->begin, .weight = time - marker->begin };
	times.self = times.weight - MIN(marker->inner_time, times.weight);
	pieces_write_track_item(pieces, &marker->item, times);
	if (marker->outer)
		marker->outer->inner_time += times.weight;
	*link = marker->outer;
	tracks->open_count--;
	free(marker);
}

/* Markers that share a key may overlap, so a nearby one of this name goes before the innermost. */
static bool end_by_key(struct trace_tracks *tracks, struct pieces *pieces, struct text key,
		       struct text name, uint64_t time)
{
	uint32_t id;
	if (!string_table_find(&tracks->async_keys, key, &id) || !tracks->innermost.items[id])
		return false;
	struct async_marker **innermost = &tracks->innermost.items[id], **link = innermost;
	for (int i = 0; name.size && *link && !text_equal((*link)->item.name, name); i++) {
		link = i < MOST_SEARCHED ? &(*link)->outer : innermost;
		if (link == innermost)
			break;
	}
	end_marker(tracks, pieces, *link ? link : innermost, time);
	return true;
}

bool tracks_end(struct trace_tracks *tracks, struct pieces *pieces, const struct trace_event *event)
{
	return end_by_key(tracks, pieces, event_key(tracks, event), event->name, event->time);
}

bool tracks_end_serial(struct trace_tracks *tracks, struct pieces *pieces, uint64_t serial,
		       uint64_t time)
{
	return end_by_key(tracks, pieces, serial_key(tracks, serial), TEXT(""), time);
}

bool tracks_is_open(struct trace_tracks *tracks, const struct trace_event *event)
{
	uint32_t id;
	return string_table_find(&tracks->async_keys, event_key(tracks, event), &id) &&
	       tracks->innermost.items[id];
}

/* Those of one process, or of all when `pid` is NULL. */
static void abandon(struct trace_tracks *tracks, struct pieces *pieces, const int64_t *pid,
		    uint64_t time)
{
	for (uint32_t id = 0; id < tracks->innermost.count; id++) {
		struct async_marker **link = &tracks->innermost.items[id];
		while (*link && (!pid || (*link)->item.pid == *pid)) {
			(*link)->item.is_partial = true;
			end_marker(tracks, pieces, link, time);
			holdback_release(&pieces->out);
		}
	}
}

/* By Boyer and Moore's vote, so it is right when one has more than half. */
static int64_t commonest_pid(const struct trace_tracks *tracks)
{
	int64_t pid = NO_ID;
	size_t lead = 0;
	for (size_t id = 0; id < tracks->innermost.count; id++) {
		for (const struct async_marker *marker = tracks->innermost.items[id]; marker;
		     marker = marker->outer) {
			pid = lead ? pid : marker->item.pid;
			lead = marker->item.pid == pid ? lead + 1 : lead - 1;
		}
	}
	return pid;
}

size_t tracks_shed(struct trace_tracks *tracks, struct pieces *pieces, uint64_t time)
{
	size_t before = tracks->open_count;
	int64_t pid = commonest_pid(tracks);
	abandon(tracks, pieces, &pid, time);
	if (tracks->open_count > before / 4 * 3)
		abandon(tracks, pieces, NULL, time);
	return before - tracks->open_count;
}

static void write_counter(struct pieces *pieces, struct counter *counter, uint64_t end)
{
	struct sample times = { .time = counter->since, .weight = end - counter->since };
	times.value = counter->value;
	pieces_write_again(pieces, &counter->item, &counter->ids, times);
}

bool tracks_set_counter(struct trace_tracks *tracks, struct pieces *pieces,
			const struct trace_event *event)
{
	size_t track_at = make_key(tracks, false, event->pid, event->name.size, event->name).size;
	buffer_add(&tracks->key, event->track);
	uint32_t id;
	if (tracks->counters.count < LIMIT_COUNTERS)
		id = string_table_intern(&tracks->counter_keys, buffer_text(&tracks->key));
	else if (!string_table_find(&tracks->counter_keys, buffer_text(&tracks->key), &id))
		return false;
	if (id < tracks->counters.count) {
		write_counter(pieces, &tracks->counters.items[id], event->time);
	} else {
		struct text key = string_table_text(&tracks->counter_keys, id);
		struct track_item item = {
			.kind = KIND_COUNTER,
			.tid = NO_ID,
			.pid = event->pid,
			.name = { key.at + track_at - event->name.size, event->name.size },
			.track = text_after(key, track_at),
		};
		ARRAY_PUSH(tracks->counters, (struct counter){ .item = item });
	}
	tracks->counters.items[id].since = event->time;
	tracks->counters.items[id].value = event->value;
	return true;
}

size_t tracks_finish(struct trace_tracks *tracks, struct pieces *pieces, uint64_t time)
{
	size_t unfinished = tracks->open_count;
	abandon(tracks, pieces, NULL, time);
	for (size_t i = 0; i < tracks->counters.count; i++) {
		tracks->counters.items[i].item.is_partial = true;
		tracks->counters.items[i].ids = (struct item_ids){ 0 };
		write_counter(pieces, &tracks->counters.items[i], time);
		holdback_release(&pieces->out);
	}
	buffer_release(&tracks->key);
	string_table_release(&tracks->async_keys);
	string_table_release(&tracks->counter_keys);
	free(tracks->innermost.items);
	free(tracks->counters.items);
	return unfinished;
}
