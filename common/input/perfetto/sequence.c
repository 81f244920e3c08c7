#include "input/perfetto/sequence.h"

enum { DEFAULTS_TRACK_EVENT = 11, DEFAULTS_SAMPLE, DEFAULTS_CLOCK = 58, DEFAULTS_GENERIC = 100 };
enum { EVENT_TRACK = 11, EVENT_COUNTER_TRACKS = 31, EVENT_DOUBLE_COUNTER_TRACKS = 45 };
enum { SAMPLE_TIMEBASE = 1, GENERIC_COUNTER = 2 };

struct sequence *sequences_find(struct sequences *sequences, uint64_t id)
{
	size_t index = tuple_table_intern(&sequences->ids, &id, sizeof(id));
	if (index == sequences->list.count)
		ARRAY_PUSH(sequences->list,
			   (struct sequence){ .id = id, .generation = sequences->generations++ });
	return &sequences->list.items[index];
}

static void release_state(struct sequence_state *state)
{
	tuple_table_release(&state->keys);
	free(state->interned.items);
	arena_release(&state->arena);
	free(state->counter_tracks.items);
	free(state->double_counter_tracks.items);
	*state = (struct sequence_state){ 0 };
}

void sequences_release(struct sequences *sequences)
{
	for (size_t i = 0; i < sequences->list.count; i++)
		release_state(&sequences->list.items[i].state);
	free(sequences->list.items);
	tuple_table_release(&sequences->ids);
}

void sequence_clear(struct sequences *sequences, struct sequence *sequence)
{
	release_state(&sequence->state);
	sequence->generation = sequences->generations++;
	sequence->is_valid = true;
}

void sequence_set_defaults(struct sequence *sequence, const struct packet_source *source,
			   struct text defaults)
{
	struct sequence_state *state = &sequence->state;
	struct text track_event = TEXT(""), sample = TEXT(""), generic = TEXT("");
	struct cursor rest = cursor_over(defaults);
	state->clock_id = 0;
	for (struct protobuf_field field; next_field(source, &rest, &field);) {
		if (field.number == DEFAULTS_CLOCK)
			state->clock_id = field.value;
		else if (field.number == DEFAULTS_TRACK_EVENT)
			track_event = field.bytes;
		else if (field.number == DEFAULTS_SAMPLE)
			sample = field.bytes;
		else if (field.number == DEFAULTS_GENERIC)
			generic = field.bytes;
	}
	struct small_message message;
	read_small_message(source, track_event, &message);
	state->track = field_value(&message, EVENT_TRACK);
	read_repeated(source, track_event, EVENT_COUNTER_TRACKS, &state->counter_tracks);
	read_repeated(source, track_event, EVENT_DOUBLE_COUNTER_TRACKS,
		      &state->double_counter_tracks);
	read_small_message(source, sample, &message);
	if (has_field(&message, SAMPLE_TIMEBASE))
		state->timebase = arena_copy(&state->arena, field_bytes(&message, SAMPLE_TIMEBASE));
	read_small_message(source, generic, &message);
	if (has_field(&message, GENERIC_COUNTER))
		state->sampled_counter =
			arena_copy(&state->arena, field_bytes(&message, GENERIC_COUNTER));
}

struct interned *sequence_define(struct sequence *sequence, enum interned_kind kind, uint64_t iid,
				 struct text bytes)
{
	struct sequence_state *state = &sequence->state;
	uint64_t key[2] = { kind, iid };
	size_t index = tuple_table_intern(&state->keys, key, sizeof(key));
	ARRAY_EXTEND(state->interned, index + 1);
	struct interned *entry = &state->interned.items[index];
	if (!entry->bytes.at || !text_equal(entry->bytes, bytes))
		*entry = (struct interned){ .bytes = arena_copy(&state->arena, bytes), .total = 0 };
	return entry;
}

struct interned *sequence_find(struct sequence *sequence, enum interned_kind kind, uint64_t iid)
{
	uint64_t key[2] = { kind, iid };
	uint32_t index;
	bool found = tuple_table_find(&sequence->state.keys, key, sizeof(key), &index);
	return found ? &sequence->state.interned.items[index] : NULL;
}
