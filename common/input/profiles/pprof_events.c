#include "input/profiles/pprof_events.h"

#include <ctype.h>

#include "base/number.h"
#include "stream/fields.h"
#include "stream/pprof_format.h"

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

struct pprof_events pprof_events_of(const struct pprof_message *profile)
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

void pprof_events_release(struct pprof_events *events)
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

struct context pprof_context(const struct pprof_message *profile, const struct pprof_events *events,
			     struct text sample, struct dictionary *dictionary)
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
