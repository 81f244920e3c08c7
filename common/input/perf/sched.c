#include "input/perf/sched.h"

#include "input/notes.h"
#include "input/perf/file/sample_fields.h"
#include "input/perf/sched_formats.h"
#include "input/perf/sched_player.h"
#include "trace/clocks.h"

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
