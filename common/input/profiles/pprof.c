/* pprof's profile.proto. Each sample type is an event. */
#include <ctype.h>

#include "base/number.h"
#include "input/format.h"
#include "input/profiles/pprof_frames.h"
#include "input/profiles/pprof_message.h"
#include "stream/fields.h"
#include "stream/pprof_format.h"
#include "stream/sample.h"

#define NO_COLUMN SIZE_MAX

/* A column is a place in each sample's values. */
struct pprof_event {
	struct text unit;
	size_t weights, counts; /* the second may be NO_COLUMN */
	uint64_t scale;		/* from the unit to a clock's ns, or 1 */
	uint64_t period;	/* the value of one sample, or 0 */
	bool is_wait;
};

struct pprof_events {
	bool is_exported; /* by sp-export */
	struct string_table names;
	ARRAY(struct pprof_event) list; /* by id in `names` */
};

struct value_type {
	struct text name, unit;
};

static struct value_type type_in(const struct pprof_message *profile, struct text message)
{
	struct protobuf_numbers numbers = pprof_numbers(profile, message);
	return (struct value_type){ pprof_text(profile, message, numbers.of[TYPE_NAME]),
				    pprof_text(profile, message, numbers.of[TYPE_UNIT]) };
}

static struct value_type type_at(const struct pprof_message *profile, size_t column)
{
	return type_in(profile, profile->types.items[column]);
}

/* sp-export states no period, and puts each event's samples before its weight. */
static bool is_exported(const struct pprof_message *profile)
{
	size_t count = profile->types.count;
	if (profile->period || count % 2)
		return false;
	for (size_t column = 0; column < count; column += 2) {
		struct text counts = type_at(profile, column).name;
		struct value_type weights = type_at(profile, column + 1);
		if (!text_ends_with(counts, "samples") ||
		    !text_is(weights.unit, event_is_clock(weights.name) ? "nanoseconds" : "count"))
			return false;
		counts.size -= strlen("samples");
		if (count == 2 && !counts.size)
			continue;
		if (!text_ends_with(counts, "_") ||
		    !text_equal((struct text){ counts.at, counts.size - 1 }, weights.name))
			return false;
	}
	return true;
}

/* 0 for a unit that is no time. */
static uint64_t nanoseconds_in(struct text unit)
{
	static const char *const spellings[] = { "nanoseconds nanosecond ns",
						 "microseconds microsecond us",
						 "milliseconds millisecond ms",
						 "seconds second s" };
	uint64_t scale = 1;
	for (size_t i = 0; i < COUNT_OF(spellings); i++, scale *= 1000)
		if (text_is_among(unit, spellings[i]))
			return scale;
	return 0;
}

/* No event may pass for a clock unless it is one, or share its name with another. */
static void add_event(struct pprof_events *events, struct value_type type, struct pprof_event event)
{
	struct buffer name = { 0 };
	uint64_t scale = nanoseconds_in(type.unit);
	bool is_clock = event_is_clock(type.name);
	if (is_clock && !scale)
		buffer_printf(&name, "%.*s of ",
			      TEXT_ARG(type.unit.size ? type.unit : TEXT("count")));
	buffer_add(&name, text_trim(type.name).size ? text_trim(type.name) : TEXT("events"));
	for (uint32_t id; string_table_find(&events->names, buffer_text(&name), &id);)
		buffer_printf(&name, "#%zu", event.weights + 1);
	event.unit = type.unit;
	event.scale = event_is_clock(buffer_text(&name)) ? scale : 1;
	event.is_wait = !events->is_exported && text_is(buffer_text(&name), "delay");
	string_table_intern(&events->names, buffer_text(&name));
	ARRAY_PUSH(events->list, event);
	buffer_release(&name);
}

static struct pprof_events pprof_events_of(const struct pprof_message *profile)
{
	struct pprof_events events = { .is_exported = is_exported(profile) };
	size_t columns = profile->types.count, counts = NO_COLUMN;
	for (size_t column = columns; column--;)
		if (text_is(type_at(profile, column).name, "samples"))
			counts = column;
	struct value_type periodic = type_in(profile, profile->period_type);
	for (size_t column = events.is_exported; column < columns;
	     column += 1U + events.is_exported) {
		struct value_type type = type_at(profile, column);
		struct pprof_event event = { .weights = column,
					     .counts = events.is_exported ? column - 1 : counts };
		if (text_equal(type.name, periodic.name) && text_equal(type.unit, periodic.unit))
			event.period = profile->period;
		add_event(&events, type, event);
	}
	return events;
}

static void pprof_events_release(struct pprof_events *events)
{
	string_table_release(&events->names);
	free(events->list.items);
}

static bool take_id(int64_t *id, struct text value)
{
	int64_t number;
	if (*id != NO_ID || !parse_signed(value, &number))
		return false;
	*id = number;
	return true;
}

/* False for a label that says nothing of the thread. */
static bool take_thread(struct context *context, struct dictionary *dictionary, struct text key,
			struct text value)
{
	if (text_is(key, "thread") && !context->thread_name) {
		context->thread_name = intern_foreign_name(dictionary, value);
		return true;
	}
	return (text_is(key, "tid") && take_id(&context->tid, value)) ||
	       (text_is(key, "pid") && take_id(&context->pid, value));
}

/* False for a label. Names such as `kind` and `owner` are common as tags, and so stay labels. */
static bool take_exported(struct context *context, struct dictionary *dictionary, struct text key,
			  struct text value)
{
	if (text_is(key, "state") && text_is_among(value, "on-cpu off-cpu unknown")) {
		context->off_cpu |= text_is(value, "off-cpu");
		context->state_unknown |= text_is(value, "unknown");
		return true;
	}
	if (text_is(key, "preempted") && text_is(value, "true")) {
		context->preempted = true;
		return true;
	}
	for (key_id field = KEY_SCHED; field <= KEY_VIA; field++) {
		if ((field < KEY_PROCESS || field >= KEY_CULPRIT) &&
		    text_equal(key, key_text(dictionary, field))) {
			context->fields = fields_append(dictionary, context->fields, field,
							intern_foreign_name(dictionary, value));
			return true;
		}
	}
	return false;
}

static key_id label_key(struct dictionary *dictionary, struct text key)
{
	struct buffer name = { 0 };
	if (!text_identifier_size(key))
		buffer_add_byte(&name, '_');
	for (size_t i = 0; i < key.size; i++) {
		bool fits = isalnum((unsigned char)key.at[i]) && !(key.at[i] & 0x80);
		buffer_add_byte(&name, (char)(fits ? key.at[i] : '_'));
	}
	key_id id = intern_label_key(dictionary, buffer_text(&name));
	buffer_release(&name);
	return id;
}

/* Everything but the event, from the labels of a sample. */
static struct context pprof_context(const struct pprof_message *profile,
				    const struct pprof_events *events, struct text sample,
				    struct dictionary *dictionary)
{
	struct context context = EMPTY_CONTEXT;
	struct cursor cursor = cursor_over(sample);
	for (struct protobuf_field field; pprof_next(profile, &cursor, &field);) {
		if (field.number != SAMPLE_LABEL)
			continue;
		struct protobuf_numbers label = pprof_numbers(profile, field.bytes);
		struct text key = pprof_text(profile, sample, label.of[LABEL_KEY]);
		struct text value = pprof_text(profile, sample, label.of[LABEL_STRING]);
		char digits[NUMBER_MAX_SIZE];
		if (!label.of[LABEL_STRING])
			value = text_between(digits,
					     put_signed(digits, (int64_t)label.of[LABEL_NUMBER]));
		if (take_thread(&context, dictionary, key, value) ||
		    (events->is_exported && take_exported(&context, dictionary, key, value)))
			continue;
		if (events->is_exported && text_is(key, "input"))
			key = TEXT("exported_input"); /* `input` is now the profile */
		context.fields =
			fields_append(dictionary, context.fields, label_key(dictionary, key),
				      intern_foreign_name(dictionary, value));
	}
	return context;
}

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
