#include "input/perf/sched.h"

#include "base/cursor.h"
#include "input/notes.h"
#include "input/perf/file/sample_fields.h"
#include "input/perf/sched_player.h"
#include "trace/clocks.h"
#include "trace/sched_state.h"

/* Where the scheduler's tracepoints keep their fields, as a recording's tracing data says. */

enum sched_field {
	FIELD_COMMON_PID,
	FIELD_COMMON_FLAGS,
	FIELD_TARGET, /* next_pid, or pid */
	FIELD_TARGET_NAME,
	FIELD_PREVIOUS, /* this and the next two are sched_switch's alone */
	FIELD_PREVIOUS_NAME,
	FIELD_PREVIOUS_STATE,
	SCHED_FIELD_COUNT,
};

struct field_place {
	uint32_t offset, size; /* in a sample's raw data; an absent field has no size */
	bool is_indirect;      /* __data_loc: it holds the offset and size of a string */
};

struct sched_format {
	uint64_t id; /* the attr's config */
	enum trace_event_kind kind;
	enum state_layout layout;
	struct field_place fields[SCHED_FIELD_COUNT];
};

/* Empty when zeroed. */
struct sched_formats {
	struct sched_format items[4];
	size_t count;
};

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

static struct sched_format *sched_formats_find(struct sched_formats *formats, uint64_t id)
{
	for (size_t i = 0; i < formats->count; i++)
		if (formats->items[i].id == id)
			return &formats->items[i];
	return NULL;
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

/* Takes sched_switch and the three wakeups, as far as the data is whole. */
static void sched_formats_parse(struct sched_formats *formats, struct text tracing_data)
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

static struct text bytes_at(struct cursor *raw, uint64_t offset, uint64_t size)
{
	struct cursor in = *raw;
	cursor_bytes(&in, offset);
	struct text bytes = cursor_bytes(&in, size);
	raw->bad |= in.bad;
	return bytes;
}

/* Each sets raw->bad when the field lies outside it, and gives 0 or nothing for an absent one. */
static uint64_t field_number(struct cursor *raw, struct field_place place)
{
	struct text bytes = bytes_at(raw, place.offset, MIN(place.size, sizeof(uint64_t)));
	uint64_t number = 0;
	for (size_t i = bytes.size; i--;)
		number = number << 8 | (uint8_t)bytes.at[i];
	return number;
}

static struct text field_string(struct cursor *raw, struct field_place place)
{
	if (place.is_indirect) {
		uint64_t location = field_number(raw, place);
		place = (struct field_place){ location & 0xffff, location >> 16 & 0xffff, false };
	}
	struct text bytes = bytes_at(raw, place.offset, place.size);
	return text_take_until(&bytes, '\0');
}

enum { FLAGS_OF_INTERRUPT = 0x58 }; /* hard, soft or NMI */

struct sched_reader {
	struct machine *machine;
	struct sched_formats formats;
	struct sched_player *player;
	uint64_t unread_switches; /* samples of sched_switch that say nothing of the threads */
};

static bool is_thinned(const struct event *event)
{
	return event_has(event, ATTR_FREQUENCY) || event->period_or_frequency > 1;
}

bool has_whole_schedule(const struct description *description)
{
	const struct events *events = &description->events;
	for (size_t i = 0; description->follows_all_threads && i < events->list.count; i++) {
		const struct event *event = &events->list.items[i];
		if (event_is_sched_switch(event) && event->sample_type & PERF_SAMPLE_RAW &&
		    !is_thinned(event))
			return true;
	}
	return events_have(events, ATTR_CONTEXT_SWITCH);
}

struct sched_reader *sched_reader_create(struct machine *machine,
					 const struct decode_options *options)
{
	struct sched_reader *reader = NEW(struct sched_reader);
	reader->machine = machine;
	reader->player = sched_player_create(machine->description->input_name, options);
	return reader;
}

/* In a pipe, the tracing data comes among the records. */
static struct sched_format *format_of_event(struct sched_reader *reader, const struct event *event)
{
	struct description *description = reader->machine->description;
	if (event->type != PERF_TYPE_TRACEPOINT || !(event->sample_type & PERF_SAMPLE_RAW))
		return NULL;
	if (description->tracing_data.size) {
		sched_formats_parse(&reader->formats, description->tracing_data);
		description->tracing_data.size = 0;
	}
	struct sched_format *format = sched_formats_find(&reader->formats, event->config);
	if (!format || (is_thinned(event) && format->kind == TRACE_SWITCH))
		return NULL;
	if (format->layout == LAYOUT_UNKNOWN)
		format->layout = state_layout_of_release(description->kernel_release);
	return format;
}

static struct sched_note note_at(struct sched_reader *reader, enum note_kind kind,
				 const struct record *record, struct sample_origin origin)
{
	struct sched_note note = { .kind = kind, .origin = origin, .place = record->offset };
	const char *name =
		origin.tid > 0
			? threads_get(&reader->machine->threads, origin.pid, origin.tid)->name
			: NULL;
	note.name = sched_player_name(reader->player, text_of(name ? name : ""));
	return note;
}

static bool read_tracepoint(struct sched_reader *reader, struct sched_format *format,
			    const struct sample_fields *fields, struct sched_note *note)
{
	const struct field_place *places = format->fields;
	struct cursor raw = cursor_over(fields->raw);
	bool is_switch = format->kind == TRACE_SWITCH;
	note->kind = is_switch ? NOTE_TRACED_SWITCH : NOTE_TRACED_WAKEUP;
	note->event = format->kind;
	note->traced_tid =
		(int32_t)field_number(&raw, places[is_switch ? FIELD_PREVIOUS : FIELD_COMMON_PID]);
	note->in_interrupt = field_number(&raw, places[FIELD_COMMON_FLAGS]) & FLAGS_OF_INTERRUPT;
	note->target = (int32_t)field_number(&raw, places[FIELD_TARGET]);
	note->target_name =
		sched_player_name(reader->player, field_string(&raw, places[FIELD_TARGET_NAME]));
	if (is_switch) {
		note->traced_name = sched_player_name(
			reader->player, field_string(&raw, places[FIELD_PREVIOUS_NAME]));
		note->state = sched_state_of_bits(field_number(&raw, places[FIELD_PREVIOUS_STATE]),
						  &format->layout);
	}
	return !raw.bad;
}

static bool play_sample(struct sched_reader *reader, const struct event *event,
			const struct record *record)
{
	struct sample_fields fields;
	if (!parse_any_sample(event, record, &fields))
		return false;
	if (event->is_summed_wait)
		return true;
	struct sched_note note = note_at(reader, NOTE_SIGHTING, record, fields.origin);
	struct sched_format *format = format_of_event(reader, event);
	if (format && !read_tracepoint(reader, format, &fields, &note))
		return false;
	reader->unread_switches += !format && event->name && event_is_sched_switch(event);
	sched_player_add(reader->player, &note);
	return true;
}

static void play_switch(struct sched_reader *reader, const struct record *record,
			struct sample_origin origin)
{
	bool is_out = record->misc & MISC_SWITCH_OUT;
	struct sched_note note =
		note_at(reader, is_out ? NOTE_SWITCH_OUT : NOTE_SWITCH_IN, record, origin);
	note.state = record->misc & MISC_SWITCH_PREEMPTED ? SCHED_PREEMPTED : SCHED_SLEEPING;
	note.is_of_all_threads = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	sched_player_add(reader->player, &note);
}

static bool play_fork_or_exit(struct sched_reader *reader, const struct record *record,
			      struct sample_origin origin)
{
	struct cursor in = cursor_over(record->body);
	struct sched_note note = { .kind = record->type == PERF_RECORD_FORK ? NOTE_FORK : NOTE_EXIT,
				   .origin = origin,
				   .place = record->offset };
	cursor_u64(&in); /* pid and parent's pid */
	note.target = (int32_t)cursor_u32(&in);
	if (!in.bad)
		sched_player_add(reader->player, &note);
	return !in.bad;
}

static bool play_loss(struct sched_reader *reader, const struct record *record,
		      struct sample_origin origin)
{
	struct cursor in = cursor_over(record->body);
	cursor_u64(&in); /* id */
	struct sched_note note = { .kind = NOTE_LOSS,
				   .origin = origin,
				   .place = record->offset,
				   .lost = cursor_u64(&in) };
	if (!in.bad)
		sched_player_add(reader->player, &note);
	return !in.bad;
}

bool sched_reader_play(struct sched_reader *reader, const struct record *record)
{
	const struct event *event = events_owner(&reader->machine->description->events, record);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return play_sample(reader, event, record);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		play_switch(reader, record, record_origin(event, record));
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return play_fork_or_exit(reader, record, record_origin(event, record));
	case PERF_RECORD_LOST:
		return play_loss(reader, record, record_origin(event, record));
	default:
		return true;
	}
}

void sched_reader_finish(struct sched_reader *reader)
{
	const char *name = reader->machine->description->input_name;
	const char *remedy = reader->machine->description->is_simpleperf
				     ? "simpleperf record --trace-offcpu"
				     : "perf record --switch-events";
	enum sched_outcome outcome = sched_player_drain(
		reader->player,
		events_have(&reader->machine->description->events, ATTR_CONTEXT_SWITCH));
	if (outcome == OUTCOME_ONLY_SWITCH_OUTS)
		fail("%s shows when its threads were switched out, but not when they came back; "
		     "record with `%s`, or on all CPUs with -a",
		     name, remedy);
	if (outcome == OUTCOME_NO_SWITCHES && reader->unread_switches)
		fail("%s: its samples of sched:sched_switch lack their raw data or its format, or "
		     "are only some of the switches; record with `%s`",
		     name, remedy);
	if (outcome == OUTCOME_NO_SWITCHES)
		fail("%s holds no scheduler events or switch records; record with `%s` or "
		     "sp-record",
		     name, remedy);
	sched_player_finish(reader->player);
	free(reader);
}

static enum trace_clock clock_of(const struct event *event)
{
	if (!event_has(event, ATTR_USE_CLOCKID))
		return TRACE_CLOCK_LOCAL;
	switch (event->clock) {
	case LINUX_REALTIME:
		return TRACE_CLOCK_REALTIME;
	case LINUX_MONOTONIC:
		return TRACE_CLOCK_MONOTONIC;
	case LINUX_MONOTONIC_RAW:
		return TRACE_CLOCK_MONOTONIC_RAW;
	case LINUX_BOOTTIME:
		return TRACE_CLOCK_BOOTTIME;
	default:
		return TRACE_CLOCK_UNKNOWN;
	}
}

void describe_for_join(const struct description *description, const struct decode_options *options)
{
	const struct events *events = &description->events;
	if (options->trace_clocks && events->list.count)
		options->trace_clocks->clock = clock_of(events->list.items);
	if (options->notes)
		options->notes->has_switch_records = events_have(events, ATTR_CONTEXT_SWITCH);
}

static bool has_event(const struct events *events, const char *prefix)
{
	for (size_t i = 0; i < events->list.count; i++)
		if (text_starts_with(text_of(events->list.items[i].name), prefix))
			return true;
	return false;
}

void hint_at_sched(const struct description *description, bool weighs_waits)
{
	const struct events *events = &description->events;
	bool has_records = events_have(events, ATTR_CONTEXT_SWITCH);
	if (!has_records && !has_event(events, "sched:sched_switch"))
		return;
	if (!weighs_waits)
		note("%s holds %s, but the time that threads waited is left out; pass --sched to "
		     "get it",
		     description->input_name, has_records ? "switch records" : "scheduler events");
	else if (has_event(events, "sched:sched_wak"))
		note("%s holds scheduler events that say who ended each wait; pass --sched to use "
		     "them",
		     description->input_name);
}
