#include "input/profiles/pprof_message.h"

#include "base/limits.h"
#include "base/number.h"
#include "stream/pprof_format.h"

static bool is_profile_field(const struct protobuf_field *field)
{
	if (field->number == PROFILE_COMMENT)
		return true; /* packed or not */
	bool is_message = field->number <= PROFILE_STRING || field->number == PROFILE_PERIOD_TYPE;
	return field->number && field->number <= PROFILE_DOCUMENTATION &&
	       field->is_bytes == is_message;
}

/* Of a type, mapping, location or function. No text has such a byte, nor has a Perfetto packet. */
static bool starts_with_first_number(struct text message)
{
	return text_starts_with(message, "\x08");
}

/* There is no magic, and the fields come in any order. */
bool pprof_recognise(struct text start)
{
	struct cursor cursor = cursor_over(start);
	for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
		if (!is_profile_field(&field))
			return false;
		if (field.number == PROFILE_STRING)
			return !field.bytes.size; /* as the first must be */
		if (field.is_bytes && field.number != PROFILE_SAMPLE)
			return starts_with_first_number(field.bytes);
	}
	return false;
}

void pprof_damaged(const struct pprof_message *profile, struct text place, const char *format, ...)
{
	struct buffer message = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&message, format, arguments);
	va_end(arguments);
	fail("%s: at byte %td, %s; the profile is damaged or cut short, so copy it again",
	     profile->name, place.at - profile->bytes.at, buffer_string(&message));
}

struct protobuf_numbers pprof_numbers(const struct pprof_message *profile, struct text place)
{
	struct protobuf_numbers numbers;
	if (!protobuf_read_numbers(place, &numbers))
		pprof_damaged(profile, place, "a field is malformed, or longer than its message");
	return numbers;
}

struct text pprof_text(const struct pprof_message *profile, struct text place, uint64_t index)
{
	if (index >= profile->strings.count)
		pprof_damaged(profile, place, "there is no string %" PRIu64, index);
	return profile->strings.items[index];
}

void pprof_add_numbers(const struct pprof_message *profile, struct text place,
		       const struct protobuf_field *field, number_list *numbers)
{
	/* One more than any list may have, so that the caller can tell. */
	if (!protobuf_read_repeated(field, LIMIT_STACK_DEPTH + 1, numbers))
		pprof_damaged(profile, place, "a list of numbers is malformed");
}

uint32_t pprof_search(const struct pprof_message *profile, struct text place,
		      struct pprof_table *table, uint64_t id)
{
	uint32_t index;
	if (!tuple_table_find(&table->ids, &id, sizeof(id), &index))
		pprof_damaged(profile, place, "there is no %s %" PRIu64, table->noun, id);
	return index;
}

static void add_to_table(struct pprof_message *profile, struct pprof_table *table,
			 struct text message)
{
	uint64_t id = pprof_numbers(profile, message).of[LOCATION_ID]; /* the same in all three */
	if (!id)
		pprof_damaged(profile, message, "a %s has no id", table->noun);
	if (tuple_table_intern(&table->ids, &id, sizeof(id)) != table->messages.count)
		pprof_damaged(profile, message, "%s %" PRIu64 " comes twice", table->noun, id);
	table->in_order += table->in_order == table->messages.count && id == table->in_order + 1;
	ARRAY_PUSH(table->messages, message);
}

static void note_field(struct pprof_message *profile, const struct protobuf_field *field)
{
	switch (field->number) {
	case PROFILE_SAMPLE_TYPE:
		ARRAY_PUSH(profile->types, field->bytes);
		break;
	case PROFILE_MAPPING:
		add_to_table(profile, &profile->mappings, field->bytes);
		break;
	case PROFILE_LOCATION:
		add_to_table(profile, &profile->locations, field->bytes);
		break;
	case PROFILE_FUNCTION:
		add_to_table(profile, &profile->functions, field->bytes);
		break;
	case PROFILE_STRING:
		ARRAY_PUSH(profile->strings, field->bytes);
		break;
	case PROFILE_DURATION:
		profile->duration = field->value <= INT64_MAX ? field->value : 0;
		break;
	case PROFILE_PERIOD_TYPE:
		profile->period_type = field->bytes;
		break;
	case PROFILE_PERIOD:
		profile->period = field->value;
		break;
	default:
		break;
	}
}

static struct text whole_input(struct input *input)
{
	struct text bytes = input_peek(input, (size_t)LIMIT_PPROF_BYTES + 1);
	if (bytes.size > LIMIT_PPROF_BYTES)
		fail("%s: the profile is larger than the limit of %d MiB, unpacked", input->name,
		     LIMIT_PPROF_BYTES >> 20);
	return bytes;
}

void pprof_message_read(struct pprof_message *profile, struct input *input)
{
	*profile = (struct pprof_message){
		.name = input->name,
		.bytes = whole_input(input),
		.mappings.noun = "mapping",
		.locations.noun = "location",
		.functions.noun = "function",
	};
	struct cursor cursor = cursor_over(profile->bytes);
	struct text place = profile->bytes;
	for (struct protobuf_field field; pprof_next(profile, &cursor, &field);) {
		if (field.number <= PROFILE_DOCUMENTATION && !is_profile_field(&field))
			pprof_damaged(profile, place, "field %" PRIu64 " is of the wrong kind",
				      field.number);
		note_field(profile, &field);
		place = text_after(profile->bytes, cursor.at);
	}
	if (!profile->types.count || !profile->strings.count)
		pprof_damaged(profile, place, "it ends without its %s",
			      profile->types.count ? "strings" : "sample types");
	if (profile->types.count > LIMIT_PPROF_TYPES)
		fail("%s: the profile has more sample types than the limit of %d", input->name,
		     LIMIT_PPROF_TYPES);
}

static void release_table(struct pprof_table *table)
{
	tuple_table_release(&table->ids);
	free(table->messages.items);
}

void pprof_message_release(struct pprof_message *profile)
{
	free(profile->strings.items);
	free(profile->types.items);
	release_table(&profile->mappings);
	release_table(&profile->locations);
	release_table(&profile->functions);
}
