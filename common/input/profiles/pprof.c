/* pprof's profile.proto. Each sample type is an event. */
#include "input/format.h"
#include "input/profiles/pprof_events.h"
#include "input/profiles/pprof_frames.h"
#include "stream/pprof_format.h"

struct pprof_reader {
	struct pprof_message profile;
	struct pprof_events events;
	struct pprof_frames frames;
	struct sink *sink;
	number_list locations, values;
	frame_list stack;

	/* Fast path: samples with the same labels share a context for each event. */
	struct buffer labels;
	struct string_table label_sets;
	struct reset_watch watch;
	struct memo plain_contexts; /* by label set: one without an event, plus one */
	struct tuple_table pairs;   /* of such a context and an event */
	struct memo contexts;	    /* by pair, plus one */
};

static void read_fields(struct pprof_reader *reader, struct text sample)
{
	const struct pprof_message *profile = &reader->profile;
	reader->locations.count = reader->values.count = reader->labels.size = 0;
	struct cursor cursor = cursor_over(sample);
	for (struct protobuf_field field; pprof_next(profile, &cursor, &field);) {
		if (field.number == SAMPLE_LOCATIONS)
			pprof_add_numbers(profile, sample, &field, &reader->locations);
		else if (field.number == SAMPLE_VALUES)
			pprof_add_numbers(profile, sample, &field, &reader->values);
		else if (field.number == SAMPLE_LABEL)
			add_protobuf_bytes(&reader->labels, field.bytes);
	}
	if (reader->values.count != profile->types.count)
		pprof_damaged(profile, sample, "a sample has %zu values for %zu sample types",
			      reader->values.count, profile->types.count);
	for (size_t i = 0; i < reader->values.count; i++)
		if (reader->values.items[i] > INT64_MAX)
			fail("%s: at byte %td, a sample has a negative value, as in a difference "
			     "of two profiles; decode each, and compare them with sp-diff",
			     profile->name, sample.at - profile->bytes.at);
}

static context_id plain_context(struct pprof_reader *reader, struct text sample)
{
	struct dictionary *dictionary = sink_dictionary(reader->sink);
	if (dictionary_was_reset(dictionary, &reader->watch)) {
		string_table_release(&reader->label_sets);
		tuple_table_release(&reader->pairs);
	}
	uint32_t set = string_table_intern(&reader->label_sets, buffer_text(&reader->labels));
	uint32_t *known = memo_at(&reader->plain_contexts, dictionary, set);
	if (!*known) {
		struct context context =
			pprof_context(&reader->profile, &reader->events, sample, dictionary);
		*known = intern_context(dictionary, context) + 1;
	}
	return *known - 1;
}

static context_id with_event(struct pprof_reader *reader, context_id plain, uint32_t event)
{
	struct dictionary *dictionary = sink_dictionary(reader->sink);
	uint32_t pair[] = { plain, event };
	uint32_t *known = memo_at(&reader->contexts, dictionary,
				  tuple_table_intern(&reader->pairs, pair, sizeof(pair)));
	if (!*known) {
		struct context context = *context_of(dictionary, plain);
		struct text name = string_table_text(&reader->events.names, event);
		context.event = intern_foreign_name(dictionary, name);
		context.off_cpu |= reader->events.list.items[event].is_wait;
		if (text_is(name, TRACE_CLOCK))
			context.kind = KIND_INTERVAL;
		*known = intern_context(dictionary, context) + 1;
	}
	return *known - 1;
}

static uint64_t count_of(const struct pprof_reader *reader, const struct pprof_event *event)
{
	uint64_t value = reader->values.items[event->weights];
	uint64_t stated = event->counts == NO_COLUMN ? 0 : reader->values.items[event->counts];
	if (reader->events.is_exported || !value)
		return reader->events.is_exported ? stated : 0;
	if (stated)
		return stated;
	return event->period && value % event->period == 0 ? value / event->period : 1;
}

static void read_sample(struct pprof_reader *reader, struct text message)
{
	read_fields(reader, message);
	pprof_frames_of(&reader->frames, message, &reader->locations, &reader->stack);
	context_id plain = plain_context(reader, message);
	for (uint32_t i = 0; i < reader->events.list.count; i++) {
		const struct pprof_event *event = &reader->events.list.items[i];
		struct sample sample = { .time = NO_TIME,
					 .count = count_of(reader, event),
					 .depth = (uint32_t)reader->stack.count,
					 .frames = reader->stack.items };
		if (__builtin_mul_overflow(reader->values.items[event->weights], event->scale,
					   &sample.weight))
			pprof_damaged(&reader->profile, message, "a time exceeds 2^64 ns");
		if (!sample.weight && !sample.count)
			continue;
		sample.context = with_event(reader, plain, i);
		sink_sample(reader->sink, &sample);
	}
}

static void begin_segment(struct pprof_reader *reader)
{
	const struct pprof_events *events = &reader->events;
	bool is_traced =
		string_table_find(&reader->events.names, TEXT(TRACE_CLOCK), &(uint32_t){ 0 });
	sink_begin(reader->sink, &(struct recording_meta){ .order = ORDER_BY_TIME,
							   .is_traced = is_traced,
							   .is_weighed = true,
							   .events = events->names.strings.items,
							   .event_count = events->list.count });
	struct buffer text = { 0 };
	for (uint32_t i = 0; i < events->list.count; i++)
		buffer_printf(&text, "%s%s in %.*s", i ? ", " : "",
			      string_table_text(&events->names, i).at,
			      TEXT_ARG(events->list.items[i].unit));
	sink_fact(reader->sink, "sample types", "%s", buffer_string(&text));
	if (reader->profile.duration) {
		build_span_record(&text, (struct span){ 0, reader->profile.duration }, 0);
		sink_record(reader->sink, buffer_text(&text));
	}
	buffer_release(&text);
}

static void release(struct pprof_reader *reader)
{
	pprof_frames_release(&reader->frames);
	pprof_events_release(&reader->events);
	pprof_message_release(&reader->profile);
	free(reader->locations.items);
	free(reader->values.items);
	free(reader->stack.items);
	buffer_release(&reader->labels);
	string_table_release(&reader->label_sets);
	memo_release(&reader->plain_contexts);
	tuple_table_release(&reader->pairs);
	memo_release(&reader->contexts);
}

static void read_pprof(struct input *input, const struct decode_options *options, struct sink *sink)
{
	(void)options;
	struct pprof_reader reader = { .sink = sink };
	pprof_message_read(&reader.profile, input);
	reader.events = pprof_events_of(&reader.profile);
	reader.frames = (struct pprof_frames){ .profile = &reader.profile,
					       .sink = sink,
					       .is_exported = reader.events.is_exported };
	begin_segment(&reader);
	pprof_frames_start(&reader.frames);
	struct cursor cursor = cursor_over(reader.profile.bytes);
	for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
		if (field.number == PROFILE_SAMPLE) {
			sink_checkpoint(sink);
			read_sample(&reader, field.bytes);
		}
	}
	release(&reader);
	sink_end(sink);
}

const struct format pprof_format = {
	.name = "pprof profile",
	.is_binary = true,
	.is_symbolized = true,
	.recognise = pprof_recognise,
	.read = read_pprof,
};
