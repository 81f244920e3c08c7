/* Track events, as the Perfetto SDK and Chrome write them. A track may be described after them. */
#include <math.h>

#include "input/chrome/event.h"
#include "input/perfetto/perfetto.h"

enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT };
enum { TRACK_COUNTER = 8, TRACK_IS_SEPARATE, TRACK_STATIC_NAME, TRACK_ATRACE_NAME = 13 };
enum { PROCESS_PID = 1, PROCESS_COMMAND, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5, THREAD_MICROSECONDS };
enum { COUNTER_TYPE = 1, COUNTER_MULTIPLIER = 4, COUNTER_IS_INCREMENTAL };
enum {
	EVENT_STEP_MICROSECONDS = 1,
	EVENT_CATEGORY_ID = 3,
	EVENT_ANNOTATION,
	EVENT_LEGACY = 6,
	EVENT_TYPE = 9,
	EVENT_NAME_ID,
	EVENT_TRACK,
	EVENT_EXTRA_VALUES,
	EVENT_MICROSECONDS = 16,
	EVENT_CATEGORY = 22,
	EVENT_NAME,
	EVENT_VALUE = 30,
	EVENT_EXTRA_TRACKS,
	EVENT_DOUBLE_VALUE = 44,
	EVENT_EXTRA_DOUBLE_TRACKS,
	EVENT_EXTRA_DOUBLE_VALUES,
};
enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum { LEGACY_NAME_ID = 1, LEGACY_PHASE, LEGACY_MICROSECONDS, LEGACY_ID = 6, LEGACY_ID_SCOPE };
enum { LEGACY_LOCAL_ID = 10, LEGACY_GLOBAL_ID, LEGACY_REACH = 14, LEGACY_PID = 18, LEGACY_TID };
enum { REACH_GLOBAL = 1, REACH_PROCESS };
enum { ANNOTATION_NAME_ID = 1, ANNOTATION_UNSIGNED = 3, ANNOTATION_SIGNED, ANNOTATION_DOUBLE };
enum { ANNOTATION_NAME = 10 };
enum { NS_PER_US = 1000, MOST_ANCESTORS = 32 };

struct described_track {
	uint64_t parent;
	int64_t owner;		     /* NO_ID but for a process's or thread's own track */
	bool is_thread, is_separate; /* the latter's slices do not nest with the thread's others */
	uint32_t name;		     /* in `names`, where 0 is empty */
	bool is_incremental;
	bool is_thread_clock; /* a thread's CPU time or instructions, which Chrome adds to each
				 event */
	double multiplier;
};

struct perfetto_tracks {
	struct tuple_table uuids;
	ARRAY(struct described_track) list; /* by uuid */
	uint64_t unread[PHASES], states, thread_clocks;
	struct string_table names;
	number_list extra_tracks, extra_values;
	struct buffer scratch;
};

/* The fields of a TrackEvent. */
struct track_event {
	struct small_message small;
	double value;
	uint64_t time, track;
};

struct perfetto_tracks *perfetto_tracks_create(void)
{
	struct perfetto_tracks *tracks = NEW(struct perfetto_tracks);
	string_table_intern(&tracks->names, TEXT(""));
	return tracks;
}

static struct described_track *find_track(struct perfetto_tracks *tracks, uint64_t uuid)
{
	uint32_t index;
	bool found = tuple_table_find(&tracks->uuids, &uuid, sizeof(uuid), &index);
	return found ? &tracks->list.items[index] : NULL;
}

static double as_double(uint64_t bits)
{
	double value;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* More than INT64_MAX when it does not fit. */
static uint64_t from_microseconds(uint64_t microseconds)
{
	return microseconds > INT64_MAX / NS_PER_US ? UINT64_MAX : microseconds * NS_PER_US;
}

uint64_t perfetto_tracks_legacy_time(struct perfetto *perfetto, uint64_t microseconds)
{
	return perfetto_clocks_convert(&perfetto->clocks, 0, PERFETTO_MONOTONIC,
				       from_microseconds(microseconds));
}

static int64_t add_thread(struct perfetto *perfetto, const struct payload *payload,
			  struct text bytes, uint64_t uuid)
{
	struct sequence_state *state = &payload->sequence->state;
	struct small_message thread;
	read_small_message(&perfetto->source, bytes, &thread);
	struct owner_key key = { payload->writer_pid, field_id(&thread, THREAD_PID),
				 (int64_t)field_value(&thread, THREAD_TID), uuid };
	if (has_field(&thread, THREAD_MICROSECONDS))
		state->microseconds = field_value(&thread, THREAD_MICROSECONDS);
	state->has_thread = true;
	return state->owner = perfetto_owners_add(perfetto, key, field_bytes(&thread, THREAD_NAME));
}

static int64_t add_process(struct perfetto *perfetto, const struct payload *payload,
			   struct text bytes)
{
	struct owner_key key = { payload->writer_pid, 0, NO_ID, 0 };
	struct text name = TEXT("");
	struct cursor rest = cursor_over(bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number == PROCESS_PID)
			key.pid = (int32_t)field.value;
		else if (field.number == PROCESS_NAME ||
			 (field.number == PROCESS_COMMAND && !name.size))
			name = field.bytes;
	}
	return perfetto_owners_add(perfetto, key, name);
}

/* Old versions of Chrome have these two in place of tracks; the thread writes the sequence. */
void perfetto_tracks_add_thread(struct perfetto *perfetto, const struct payload *payload)
{
	add_thread(perfetto, payload, payload->bytes, payload->sequence->id);
}

void perfetto_tracks_add_process(struct perfetto *perfetto, const struct payload *payload)
{
	add_process(perfetto, payload, payload->bytes);
}

void perfetto_tracks_add_descriptor(struct perfetto *perfetto, const struct payload *payload)
{
	static const unsigned name_fields[] = { TRACK_NAME, TRACK_STATIC_NAME, TRACK_ATRACE_NAME };
	struct perfetto_tracks *tracks = perfetto->tracks;
	struct small_message message, part;
	read_small_message(&perfetto->source, payload->bytes, &message);
	uint64_t uuid = field_value(&message, TRACK_UUID);
	size_t index = tuple_table_intern(&tracks->uuids, &uuid, sizeof(uuid));
	if (index == tracks->list.count)
		ARRAY_PUSH(tracks->list,
			   (struct described_track){ .owner = NO_ID, .multiplier = 1 });
	struct described_track *track = &tracks->list.items[index];
	if (has_field(&message, TRACK_PARENT))
		track->parent = field_value(&message, TRACK_PARENT);
	for (size_t i = 0; i < COUNT_OF(name_fields) && !track->name; i++)
		track->name =
			string_table_intern(&tracks->names, field_bytes(&message, name_fields[i]));
	if (has_field(&message, TRACK_THREAD)) {
		track->owner =
			add_thread(perfetto, payload, field_bytes(&message, TRACK_THREAD), uuid);
		track->is_thread = true;
		track->is_separate |= field_value(&message, TRACK_IS_SEPARATE) != 0;
	} else if (has_field(&message, TRACK_PROCESS)) {
		track->owner = add_process(perfetto, payload, field_bytes(&message, TRACK_PROCESS));
	} else if (has_field(&message, TRACK_COUNTER)) {
		read_small_message(&perfetto->source, field_bytes(&message, TRACK_COUNTER), &part);
		int64_t multiplier = (int64_t)field_value(&part, COUNTER_MULTIPLIER);
		track->multiplier = multiplier ? (double)multiplier : 1;
		track->is_incremental = field_value(&part, COUNTER_IS_INCREMENTAL);
		track->is_thread_clock = field_value(&part, COUNTER_TYPE);
	}
}

/* One sequence may describe many threads, so its default track says best which is its own. */
int64_t perfetto_tracks_writer(struct perfetto *perfetto, const struct sequence *sequence)
{
	const struct sequence_state *state = &sequence->state;
	const struct described_track *track = find_track(perfetto->tracks, state->track);
	return track && track->is_thread ? track->owner : state->has_thread ? state->owner : NO_ID;
}

/* The event's ids are owners. One that is placed needs no track. */
static void hold_event(struct perfetto *perfetto, bool is_placed, uint64_t uuid,
		       const struct trace_event *event)
{
	struct buffer *held = perfetto_start_held(perfetto, HELD_TRACK_EVENT);
	add_protobuf_varint(held, is_placed);
	add_protobuf_varint(held, uuid);
	held_event_pack(held, event);
	perfetto_hold(perfetto, event->time, chrome_rank(event));
}

void perfetto_tracks_add_gap(struct perfetto *perfetto, const struct sequence *sequence)
{
	struct trace_event loss = perfetto_event(perfetto, TRACE_LOST, sequence->last_time);
	loss.target = perfetto_tracks_writer(perfetto, sequence);
	hold_event(perfetto, true, 0, &loss);
}

static void add_value(struct perfetto *perfetto, struct sequence *sequence, uint64_t time,
		      uint64_t uuid, double value)
{
	const struct described_track *track = find_track(perfetto->tracks, uuid);
	if (track && track->is_thread_clock) {
		perfetto->tracks->thread_clocks++;
		return;
	}
	if (track && track->is_incremental)
		value = sequence_define(sequence, INTERNED_COUNTER_TOTAL, uuid, TEXT(""))->total +=
			value;
	struct trace_event event = perfetto_event(perfetto, TRACE_COUNTER, time);
	event.value = value;
	hold_event(perfetto, false, uuid, &event);
}

/* Values that ride on an event of any type. */
static void add_extra_values(struct perfetto *perfetto, const struct payload *payload,
			     uint64_t time, bool are_doubles)
{
	struct perfetto_tracks *tracks = perfetto->tracks;
	number_list *values = &tracks->extra_values;
	const number_list *uuids = &tracks->extra_tracks;
	tracks->extra_tracks.count = values->count = 0;
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number == (are_doubles ? EVENT_EXTRA_DOUBLE_TRACKS : EVENT_EXTRA_TRACKS))
			add_repeated(&perfetto->source, &field, &tracks->extra_tracks);
		else if (field.number == EVENT_EXTRA_VALUES && !are_doubles)
			add_repeated(&perfetto->source, &field, values);
		else if (field.number == EVENT_EXTRA_DOUBLE_VALUES && are_doubles)
			protobuf_read_repeated_fixed(&field, values);
	}
	if (!uuids->count)
		uuids = are_doubles ? &payload->sequence->state.double_counter_tracks
				    : &payload->sequence->state.counter_tracks;
	for (size_t i = 0; i < MIN(values->count, uuids->count); i++)
		add_value(perfetto, payload->sequence, time, uuids->items[i],
			  are_doubles ? as_double(values->items[i])
				      : (double)(int64_t)values->items[i]);
}

static struct text string_of(struct perfetto *perfetto, struct sequence *sequence,
			     const struct small_message *message, unsigned plain_field,
			     enum interned_kind kind, unsigned id_field)
{
	if (has_field(message, plain_field))
		return field_bytes(message, plain_field);
	struct cursor packed = cursor_over(field_bytes(message, id_field));
	uint64_t iid = packed.size ? protobuf_varint(&packed) : field_value(message, id_field);
	return perfetto_string(perfetto, sequence, kind, iid);
}

/* Each numeric annotation is a series. */
static void add_legacy_counter(struct perfetto *perfetto, const struct payload *payload,
			       struct trace_event event)
{
	struct text name = event.name;
	event.kind = TRACE_COUNTER;
	event.tid = NO_ID;
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number != EVENT_ANNOTATION)
			continue;
		struct small_message series;
		read_small_message(&perfetto->source, field.bytes, &series);
		if (has_field(&series, ANNOTATION_DOUBLE))
			event.value = as_double(field_value(&series, ANNOTATION_DOUBLE));
		else if (has_field(&series, ANNOTATION_SIGNED))
			event.value = (double)(int64_t)field_value(&series, ANNOTATION_SIGNED);
		else if (has_field(&series, ANNOTATION_UNSIGNED))
			event.value = (double)field_value(&series, ANNOTATION_UNSIGNED);
		else
			continue;
		struct text title = string_of(perfetto, payload->sequence, &series, ANNOTATION_NAME,
					      INTERNED_ANNOTATION_NAME, ANNOTATION_NAME_ID);
		event.name = chrome_counter_name(name, title, &perfetto->tracks->scratch);
		if (isfinite(event.value))
			hold_event(perfetto, true, 0, &event);
	}
}

static void read_legacy(const struct perfetto *perfetto, const struct small_message *legacy,
			struct chrome_event *chrome)
{
	uint64_t reach = field_value(legacy, LEGACY_REACH);
	chrome->reach = (char)(reach == REACH_GLOBAL ? 'g' : reach == REACH_PROCESS ? 'p' : 't');
	chrome->has_duration = (int64_t)field_value(legacy, LEGACY_MICROSECONDS) >= 0 &&
			       has_field(legacy, LEGACY_MICROSECONDS);
	if (chrome->has_duration)
		chrome->duration = from_microseconds(field_value(legacy, LEGACY_MICROSECONDS));
	if (chrome->duration > INT64_MAX)
		packets_flaw(&perfetto->source, "has a duration that is too large");
	chrome->id = field_value(legacy, LEGACY_ID) | field_value(legacy, LEGACY_LOCAL_ID) |
		     field_value(legacy, LEGACY_GLOBAL_ID);
	chrome->id_is_local = has_field(legacy, LEGACY_LOCAL_ID);
	chrome->id_scope = field_bytes(legacy, LEGACY_ID_SCOPE);
}

/* For an event without a track: it is its writer's, unless it says otherwise. */
static void place_by_writer(struct perfetto *perfetto, const struct payload *payload,
			    const struct small_message *legacy, struct trace_event *event)
{
	int64_t owner = perfetto_tracks_writer(perfetto, payload->sequence);
	if (has_field(legacy, LEGACY_PID) || has_field(legacy, LEGACY_TID)) {
		struct owner_key key = { payload->writer_pid, NO_ID, NO_ID, 0 };
		if (owner != NO_ID)
			key = perfetto_owners_key(perfetto, owner);
		key.pid = has_field(legacy, LEGACY_PID) ? field_id(legacy, LEGACY_PID) : key.pid;
		key.tid = has_field(legacy, LEGACY_TID) ? field_id(legacy, LEGACY_TID) : key.tid;
		owner = perfetto_owners_add(perfetto, key, TEXT(""));
	}
	event->pid = event->tid = owner;
}

static void add_marker(struct perfetto *perfetto, const struct payload *payload,
		       const struct track_event *fields)
{
	static const char phases[] = { [TYPE_BEGIN] = 'B', [TYPE_END] = 'E', [TYPE_INSTANT] = 'i' };
	struct sequence *sequence = payload->sequence;
	struct small_message legacy;
	read_small_message(&perfetto->source, field_bytes(&fields->small, EVENT_LEGACY), &legacy);
	uint64_t type = field_value(&fields->small, EVENT_TYPE);
	struct chrome_event chrome = { .phase = (char)field_value(&legacy, LEGACY_PHASE) };
	if (type)
		chrome.phase = (char)(type < COUNT_OF(phases) ? phases[type] : 0);
	chrome.name = string_of(perfetto, sequence, &fields->small, EVENT_NAME, INTERNED_EVENT_NAME,
				EVENT_NAME_ID);
	if (has_field(&legacy, LEGACY_NAME_ID))
		chrome.name = perfetto_string(perfetto, sequence, INTERNED_EVENT_NAME,
					      field_value(&legacy, LEGACY_NAME_ID));
	if (legacy.present) {
		read_legacy(perfetto, &legacy, &chrome);
		chrome.category = string_of(perfetto, sequence, &fields->small, EVENT_CATEGORY,
					    INTERNED_CATEGORY, EVENT_CATEGORY_ID);
	}

	struct trace_event event = perfetto_event(perfetto, TRACE_OTHER, fields->time);
	bool is_global = type && !fields->track && has_field(&fields->small, EVENT_TRACK) &&
			 !has_field(&legacy, LEGACY_TID);
	bool has_own_place = !type && chrome.phase && !strchr("BEXiIR", chrome.phase);
	if ((!fields->track && !is_global) || has_own_place)
		place_by_writer(perfetto, payload, &legacy, &event);
	if (chrome_marker(&chrome, &perfetto->tracks->scratch, &event)) {
		bool is_wide = !type && event.kind == TRACE_INSTANT && chrome.reach != 't';
		hold_event(perfetto, has_own_place || is_wide, fields->track, &event);
	} else if (chrome.phase == 'C') {
		add_legacy_counter(perfetto, payload, event);
	} else if (type) {
		perfetto->tracks->states++;
	} else if (legacy.present) {
		perfetto->tracks->unread[(unsigned char)chrome.phase]++;
	}
}

static uint64_t event_time(struct perfetto *perfetto, const struct payload *payload,
			   const struct small_message *event)
{
	struct sequence_state *state = &payload->sequence->state;
	uint64_t microseconds = field_value(event, EVENT_MICROSECONDS);
	if (has_field(event, EVENT_STEP_MICROSECONDS))
		microseconds = state->microseconds += field_value(event, EVENT_STEP_MICROSECONDS);
	else if (!microseconds && payload->has_time)
		return payload->time;
	else if (!has_field(event, EVENT_MICROSECONDS))
		packets_flaw(&perfetto->source, "has a track event without a time");
	return perfetto_tracks_legacy_time(perfetto, microseconds);
}

void perfetto_tracks_add_event(struct perfetto *perfetto, const struct payload *payload)
{
	struct track_event fields;
	bool has_doubles = false;
	fields.small.present = 0;
	fields.value = 0;
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		keep_small_field(&fields.small, &field);
		has_doubles |= field.number == EVENT_EXTRA_DOUBLE_VALUES;
		if (field.number == EVENT_VALUE)
			fields.value = (double)(int64_t)field.value;
		else if (field.number == EVENT_DOUBLE_VALUE)
			fields.value = as_double(field.value);
	}
	fields.time = event_time(perfetto, payload, &fields.small);
	fields.track = has_field(&fields.small, EVENT_TRACK)
			       ? field_value(&fields.small, EVENT_TRACK)
			       : payload->sequence->state.track;
	sequence_note_event(payload->sequence, fields.time);
	if (has_field(&fields.small, EVENT_EXTRA_VALUES))
		add_extra_values(perfetto, payload, fields.time, false);
	if (has_doubles)
		add_extra_values(perfetto, payload, fields.time, true);
	if (field_value(&fields.small, EVENT_TYPE) == TYPE_COUNTER)
		add_value(perfetto, payload->sequence, fields.time, fields.track, fields.value);
	else
		add_marker(perfetto, payload, &fields);
}

/* Gives the event the thread or process that is nearest above the track. */
static void place_by_ancestors(struct perfetto_tracks *tracks, const struct described_track *track,
			       struct trace_event *event)
{
	for (int i = 0; i < MOST_ANCESTORS && track && track->owner == NO_ID; i++)
		track = track->parent ? find_track(tracks, track->parent) : NULL;
	if (!track)
		return;
	event->pid = track->owner;
	if (track->is_thread)
		event->tid = track->owner;
}

/* Counters of one name in one process are told apart by their tracks. */
static void name_counter(struct perfetto_tracks *tracks, uint64_t uuid, struct text name,
			 struct trace_event *event)
{
	tracks->scratch.size = 0;
	if (event->tid != NO_ID)
		buffer_printf(&tracks->scratch, "thread %" PRId64, event->tid);
	else if (!name.size)
		buffer_printf(&tracks->scratch, "track %" PRIu64, uuid);
	const struct described_track *track = find_track(tracks, uuid);
	const struct described_track *parent =
		track && track->parent ? find_track(tracks, track->parent) : NULL;
	if (!tracks->scratch.size && parent && parent->owner == NO_ID)
		buffer_add(&tracks->scratch, string_table_text(&tracks->names, parent->name));
	event->name = name;
	event->track = buffer_text(&tracks->scratch);
	event->tid = NO_ID;
	event->value *= track ? track->multiplier : 1;
}

void perfetto_tracks_give(struct perfetto *perfetto, uint64_t time, struct cursor *held)
{
	struct perfetto_tracks *tracks = perfetto->tracks;
	bool is_placed = protobuf_varint(held);
	uint64_t uuid = protobuf_varint(held);
	struct trace_event event;
	struct frame_verdict verdict;
	held_event_unpack(held, time, &event, &verdict);
	const struct described_track *track = find_track(tracks, uuid);
	if (uuid && !is_placed)
		place_by_ancestors(tracks, track, &event);
	perfetto_owners_resolve(perfetto, &event.pid,
				event.kind == TRACE_LOST ? &event.target : &event.tid);
	if (is_placed) {
		trace_model_add(perfetto->model, &event);
		return;
	}
	bool is_on_thread = track && uuid ? track->is_thread : event.tid != NO_ID;
	struct text name = string_table_text(&tracks->names, track ? track->name : 0);
	if (event.kind == TRACE_COUNTER) {
		name_counter(tracks, uuid, name, &event);
		if (!isfinite(event.value))
			return;
	} else if (!is_on_thread) {
		event.track = name.size ? name : event.name.size ? event.name : TEXT("-");
		if (event.kind == TRACE_BEGIN || event.kind == TRACE_END) {
			event.kind = event.kind == TRACE_END ? TRACE_ASYNC_END : TRACE_ASYNC_BEGIN;
			event.cookie = uuid;
		}
	} else if (event.kind <= TRACE_END && !event.cookie) {
		/* Never 0, so that these and atrace's markers do not end each other. */
		event.cookie = track && track->is_separate ? (uint64_t)track->owner + 2 : 1;
	}
	trace_model_add(perfetto->model, &event);
}

void perfetto_tracks_finish(struct perfetto *perfetto)
{
	struct perfetto_tracks *tracks = perfetto->tracks;
	chrome_report_unread(tracks->unread, perfetto->sink);
	if (tracks->thread_clocks)
		sink_unread(perfetto->sink, TEXT("values of threads' clocks"),
			    tracks->thread_clocks);
	if (tracks->states)
		sink_unread(perfetto->sink, TEXT("track events of other types"), tracks->states);
	tuple_table_release(&tracks->uuids);
	free(tracks->list.items);
	string_table_release(&tracks->names);
	free(tracks->extra_tracks.items);
	free(tracks->extra_values.items);
	buffer_release(&tracks->scratch);
	free(tracks);
}
