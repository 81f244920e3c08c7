#include "input/perf/sched_formats.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

static const struct {
	const char *name;
	enum trace_event_kind kind;
} wanted_events[] = {
	{ "sched_switch", TRACE_SWITCH },
	{ "sched_waking", TRACE_WAKING },
	{ "sched_wakeup", TRACE_WAKEUP },
	{ "sched_wakeup_new", TRACE_WAKEUP_NEW },
};

static const char *const field_names[SCHED_FIELD_COUNT] = {
	[FIELD_COMMON_PID] = "common_pid",     [FIELD_COMMON_FLAGS] = "common_flags",
	[FIELD_TARGET] = "next_pid pid",       [FIELD_TARGET_NAME] = "next_comm comm",
	[FIELD_PREVIOUS] = "prev_pid",	       [FIELD_PREVIOUS_NAME] = "prev_comm",
	[FIELD_PREVIOUS_STATE] = "prev_state",
};

static bool take_property(struct text *line, const char *key, uint32_t *value)
{
	struct text property = text_trim(text_take_until(line, ';'));
	uint64_t number;
	if (!text_take_prefix(&property, key) || !parse_decimal(property, &number) ||
	    number > UINT16_MAX)
		return false;
	*value = (uint32_t)number;
	return true;
}

/* "char prev_comm[16];	offset:8;	size:16;	signed:1;" */
static void take_field(struct sched_format *format, struct text line)
{
	struct text declaration = text_take_until(&line, ';'), name = { 0 };
	struct field_place place = { .is_indirect = text_find(declaration, "__data_loc") };
	for (struct text word; (word = text_take_word(&declaration)).size;)
		name = text_take_until(&word, '[');
	if (!take_property(&line, "offset:", &place.offset) ||
	    !take_property(&line, "size:", &place.size))
		return;
	for (size_t i = 0; i < SCHED_FIELD_COUNT; i++)
		if (text_is_among(name, field_names[i]))
			format->fields[i] = place;
}

/* The letters that the kernel prints tell the layout even where a vendor kept the old one. */
static enum state_layout layout_of(struct text print_format)
{
	if (text_find(print_format, "\"K\""))
		return LAYOUT_BEFORE_4_14;
	return text_find(print_format, "\"I\"") ? LAYOUT_SINCE_4_14 : LAYOUT_UNKNOWN;
}

static bool is_complete(const struct sched_format *format)
{
	const struct field_place *fields = format->fields;
	return format->kind != TRACE_OTHER && fields[FIELD_TARGET].size &&
	       fields[FIELD_COMMON_PID].size &&
	       (format->kind != TRACE_SWITCH ||
		(fields[FIELD_PREVIOUS].size && fields[FIELD_PREVIOUS_STATE].size));
}

static void take_format(struct sched_formats *formats, struct text text)
{
	struct sched_format format = { .kind = TRACE_OTHER };
	while (text.size) {
		struct text line = text_trim(text_take_until(&text, '\n'));
		if (text_take_prefix(&line, "name: ")) {
			for (size_t i = 0; i < COUNT_OF(wanted_events); i++)
				if (text_is(line, wanted_events[i].name))
					format.kind = wanted_events[i].kind;
		} else if (text_take_prefix(&line, "ID: ")) {
			parse_decimal(line, &format.id);
		} else if (text_take_prefix(&line, "field:")) {
			take_field(&format, line);
		} else if (text_take_prefix(&line, "print fmt:")) {
			format.layout = layout_of(line);
		}
	}
	if (is_complete(&format) && !sched_formats_find(formats, format.id) &&
	    formats->count < COUNT_OF(formats->items))
		formats->items[formats->count++] = format;
}

static struct text take_sized(struct cursor *in)
{
	return cursor_bytes(in, cursor_u64(in));
}

void sched_formats_parse(struct sched_formats *formats, struct text tracing_data)
{
	if (!text_take_prefix(&tracing_data, TRACING_MAGIC))
		return;
	struct cursor in = cursor_over(tracing_data);
	cursor_string(&in);   /* the version */
	cursor_bytes(&in, 6); /* the byte order, the size of a long and that of a page */
	for (int header = 0; header < 2; header++) {
		cursor_string(&in);
		take_sized(&in);
	}
	for (uint32_t own = cursor_u32(&in); own && !in.bad; own--)
		take_sized(&in);
	for (uint32_t systems = cursor_u32(&in); systems && !in.bad; systems--) {
		bool is_scheduler = text_is(cursor_string(&in), "sched");
		for (uint32_t events = cursor_u32(&in); events && !in.bad; events--) {
			struct text text = take_sized(&in);
			if (is_scheduler)
				take_format(formats, text);
		}
	}
}

struct sched_format *sched_formats_find(struct sched_formats *formats, uint64_t id)
{
	for (size_t i = 0; i < formats->count; i++)
		if (formats->items[i].id == id)
			return &formats->items[i];
	return NULL;
}

static struct text bytes_at(struct cursor *raw, uint64_t offset, uint64_t size)
{
	struct cursor in = *raw;
	cursor_bytes(&in, offset);
	struct text bytes = cursor_bytes(&in, size);
	raw->bad |= in.bad;
	return bytes;
}

uint64_t field_number(struct cursor *raw, struct field_place place)
{
	struct text bytes = bytes_at(raw, place.offset, MIN(place.size, sizeof(uint64_t)));
	uint64_t number = 0;
	for (size_t i = bytes.size; i--;)
		number = number << 8 | (uint8_t)bytes.at[i];
	return number;
}

struct text field_string(struct cursor *raw, struct field_place place)
{
	if (place.is_indirect) {
		uint64_t location = field_number(raw, place);
		place = (struct field_place){ location & 0xffff, location >> 16 & 0xffff, false };
	}
	struct text bytes = bytes_at(raw, place.offset, place.size);
	return text_take_until(&bytes, '\0');
}
