/* The format of Perfetto traces: each packet's envelope, and the two passes. */
#include "input/perfetto/perfetto.h"

enum {
	PACKET_FTRACE = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_CLOCKS = 6,
	PACKET_TIME = 8,
	PACKET_SEQUENCE = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_FTRACE_STATS = 34,
	PACKET_TRACE_STATS = 35,
	PACKET_SYNCHRONIZATION = 36,
	PACKET_CLEARED = 41,
	PACKET_FOLLOWS_GAP = 42,
	PACKET_PROCESS = 43,
	PACKET_THREAD = 44,
	PACKET_SYSTEM_INFO = 45,
	PACKET_DEFLATED = 50,
	PACKET_STREAMED_SAMPLES = 54,
	PACKET_CLOCK_ID = 58,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK = 60,
	PACKET_SYMBOLS = 61,
	PACKET_JAVA_NAMES = 64,
	PACKET_SAMPLE = 66,
	PACKET_CPU_INFO = 67,
	PACKET_SERVICE_EVENT = 69,
	PACKET_FRAME = 76,
	PACKET_WRITER_PID = 79,
	PACKET_MACHINE = 98,
	PACKET_ZSTD = 133,
	PACKET_GENERIC_SAMPLE = 135,
};
enum { FLAG_CLEARS_STATE = 1, FLAG_NEEDS_STATE = 2 };
enum { INTERNED_ID = 1, INTERNED_STRING, SERVICE_STARTED = 2 };

struct payload_type {
	void (*add)(struct perfetto *perfetto, const struct payload *payload);
	bool uses_time;
};

static const struct payload_type payload_types[] = {
	[PACKET_FTRACE] = { perfetto_ftrace_add_bundle, false },
	[PACKET_PROCESS_TREE] = { perfetto_threads_add_tree, true },
	[PACKET_TRACK_EVENT] = { perfetto_tracks_add_event, true },
	[PACKET_FTRACE_STATS] = { perfetto_losses_add_ftrace_stats, false },
	[PACKET_TRACE_STATS] = { perfetto_losses_add_trace_stats, false },
	[PACKET_PROCESS] = { perfetto_tracks_add_process, false },
	[PACKET_THREAD] = { perfetto_tracks_add_thread, false },
	[PACKET_SYSTEM_INFO] = { perfetto_ftrace_add_system_info, false },
	[PACKET_TRACK] = { perfetto_tracks_add_descriptor, false },
	[PACKET_SYMBOLS] = { perfetto_symbols_add_module, false },
	[PACKET_JAVA_NAMES] = { perfetto_symbols_add_java, false },
	[PACKET_STREAMED_SAMPLES] = { perfetto_samples_add_streamed, false },
	[PACKET_GENERIC_SAMPLE] = { perfetto_samples_add_generic, true },
	[PACKET_SAMPLE] = { perfetto_samples_add, true },
	[PACKET_CPU_INFO] = { perfetto_ftrace_add_cpu_info, false },
	[PACKET_FRAME] = { perfetto_frames_add, true },
};

/* Texts are NULL where the packet lacks the field. */
struct envelope {
	uint64_t timestamp, clock_id, sequence, flags, machine, writer_pid;
	uint64_t unread; /* the number of a payload of another kind */
	bool has_timestamp, follows_gap, has_interned;
	struct text clocks, defaults, service_event, packed, payload;
	enum packing packing;
	const struct payload_type *type;
};

static void note_field(struct envelope *envelope, const struct protobuf_field *field)
{
	switch (field->number) {
	case PACKET_TIME:
		envelope->timestamp = field->value;
		envelope->has_timestamp = true;
		break;
	case PACKET_CLOCK_ID:
		envelope->clock_id = field->value;
		break;
	case PACKET_SEQUENCE:
		envelope->sequence = field->value;
		break;
	case PACKET_FLAGS:
		envelope->flags |= field->value;
		break;
	case PACKET_CLEARED:
		envelope->flags |= field->value ? FLAG_CLEARS_STATE : 0;
		break;
	case PACKET_FOLLOWS_GAP:
		envelope->follows_gap = field->value;
		break;
	case PACKET_MACHINE:
		envelope->machine = field->value;
		break;
	case PACKET_WRITER_PID:
		envelope->writer_pid = field->value;
		break;
	case PACKET_INTERNED:
		envelope->has_interned = true;
		break;
	case PACKET_CLOCKS:
		envelope->clocks = field->bytes;
		break;
	case PACKET_DEFAULTS:
		envelope->defaults = field->bytes;
		break;
	case PACKET_SERVICE_EVENT:
		envelope->service_event = field->bytes;
		break;
	case PACKET_DEFLATED:
	case PACKET_ZSTD:
		envelope->packed = field->bytes;
		envelope->packing = field->number == PACKET_ZSTD ? PACKING_ZSTD : PACKING_ZLIB;
		break;
	default:
		if (field->number < COUNT_OF(payload_types) && payload_types[field->number].add) {
			envelope->type = &payload_types[field->number];
			envelope->payload = field->bytes;
		} else if (field->is_bytes && field->number != PACKET_SYNCHRONIZATION) {
			envelope->unread = MIN(field->number, UNREAD_KINDS - 1);
		}
	}
}

static void define(struct perfetto *perfetto, struct sequence *sequence,
		   const struct protobuf_field *entry)
{
#define BIT(kind) (UINT64_C(1) << INTERNED_##kind)
	static const uint64_t strings = BIT(CATEGORY) | BIT(EVENT_NAME) | BIT(ANNOTATION_NAME) |
					BIT(FUNCTION_NAME) | BIT(BUILD_ID) | BIT(PATH_PART) |
					BIT(SOURCE_PATH) | BIT(KERNEL_SYMBOL);
	static const uint64_t messages = BIT(FRAME) | BIT(CALLSTACK) | BIT(MAPPING) | BIT(TASK) |
					 BIT(EXECUTION) | BIT(SAMPLED_COUNTER);
	if (entry->number >= 64 || !((strings | messages) >> entry->number & 1))
		return;
	struct small_message message;
	read_small_message(&perfetto->source, entry->bytes, &message);
	uint64_t iid = field_value(&message, INTERNED_ID);
	struct text bytes = strings >> entry->number & 1 ? field_bytes(&message, INTERNED_STRING)
							 : entry->bytes;
	if (entry->number == INTERNED_KERNEL_SYMBOL)
		perfetto_ftrace_add_symbol(perfetto, sequence, iid, bytes);
	else
		sequence_define(sequence, (enum interned_kind)entry->number, iid, bytes);
}

static void define_all(struct perfetto *perfetto, struct sequence *sequence, struct text packet)
{
	struct cursor rest = cursor_over(packet);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number != PACKET_INTERNED)
			continue;
		struct cursor entries = cursor_over(field.bytes);
		for (struct protobuf_field entry; next_field(&perfetto->source, &entries, &entry);)
			define(perfetto, sequence, &entry);
	}
}

/* A sequence's first packet says so too, and then there is nothing to doubt. */
static void note_gap(struct perfetto *perfetto, struct sequence *sequence)
{
	if (sequence->has_ftrace)
		perfetto_ftrace_add_gap(perfetto);
	if (sequence->has_events)
		perfetto_tracks_add_gap(perfetto, sequence);
	sequence->is_valid = false;
}

/* The packets in it may have been any writer's. */
static void note_corrupt_packet(struct perfetto *perfetto)
{
	for (size_t i = 0; i < perfetto->sequences.list.count; i++)
		if (perfetto->sequences.list.items[i].is_valid)
			note_gap(perfetto, &perfetto->sequences.list.items[i]);
	perfetto_ftrace_add_gap(perfetto);
	perfetto->corrupt++;
}

static void note_service_event(struct perfetto *perfetto, const struct envelope *envelope)
{
	struct small_message message;
	read_small_message(&perfetto->source, envelope->service_event, &message);
	if (field_value(&message, SERVICE_STARTED))
		perfetto_ftrace_add_start(perfetto, envelope->timestamp);
}

static void add_payload(struct perfetto *perfetto, const struct envelope *envelope,
			struct sequence *sequence)
{
	struct payload payload = { .bytes = envelope->payload,
				   .sequence = sequence,
				   .writer_pid = (int32_t)envelope->writer_pid };
	uint64_t clock = envelope->clock_id	    ? envelope->clock_id
			 : sequence->state.clock_id ? sequence->state.clock_id
						    : PERFETTO_BOOTTIME;
	/* A private clock may count from its last timestamp, so it must see them all. */
	bool uses_time =
		perfetto_clock_is_private(clock) || (envelope->type && envelope->type->uses_time);
	payload.has_time = envelope->has_timestamp && uses_time && !envelope->clocks.at;
	if (payload.has_time)
		payload.time = perfetto_clocks_convert(&perfetto->clocks, sequence->id, clock,
						       envelope->timestamp);
	if (!envelope->type)
		perfetto->unread[envelope->unread] += envelope->unread != 0;
	else if (envelope->type->uses_time && payload.time > INT64_MAX)
		packets_flaw(&perfetto->source, "has a time that is below zero or too large");
	else
		envelope->type->add(perfetto, &payload);
}

static void add_packet(struct perfetto *perfetto, struct text packet)
{
	struct packet_source *source = &perfetto->source;
	struct envelope envelope = { 0 };
	struct cursor rest = cursor_over(packet);
	for (struct protobuf_field field; next_field(source, &rest, &field);)
		note_field(&envelope, &field);
	if (rest.bad)
		return;
	if (envelope.packed.at) {
		if (!packets_unpack(source, envelope.packed, envelope.packing))
			note_corrupt_packet(perfetto);
		return;
	}
	if (envelope.machine) {
		perfetto->other_machines++;
		return;
	}
	struct sequence *sequence = sequences_find(&perfetto->sequences, envelope.sequence);
	if (envelope.follows_gap)
		note_gap(perfetto, sequence);
	if (envelope.flags & FLAG_CLEARS_STATE)
		sequence_clear(&perfetto->sequences, sequence);
	if (envelope.flags & FLAG_NEEDS_STATE && !sequence->is_valid) {
		perfetto->overwritten += envelope.type && !sequence->has_events;
		return;
	}
	if (envelope.defaults.at)
		sequence_set_defaults(sequence, source, envelope.defaults);
	if (envelope.has_interned)
		define_all(perfetto, sequence, packet);
	if (envelope.clocks.at)
		perfetto_clocks_add_snapshot(&perfetto->clocks, source, sequence->id,
					     envelope.clocks);
	if (envelope.service_event.at)
		note_service_event(perfetto, &envelope);
	add_payload(perfetto, &envelope, sequence);
}

static void begin_model(struct perfetto *perfetto)
{
	struct trace_source source = { .name = perfetto->source.input->name,
				       .place_unit = "offset",
				       .has_switches = perfetto_ftrace_has_switches(perfetto),
				       .clocks = perfetto->options->trace_clocks };
	perfetto_samples_describe(perfetto, &source);
	perfetto->model = trace_model_begin(perfetto->sink, &source);
	if (perfetto->overwritten) {
		struct trace_event event = perfetto_event(perfetto, TRACE_OVERWRITTEN, 0);
		event.count = perfetto->overwritten;
		trace_model_add(perfetto->model, &event);
	}
	perfetto_stacks_begin(perfetto);
	perfetto->source.flaws->is_in_last = false;
	perfetto_owners_begin(perfetto);
	perfetto_threads_begin(perfetto);
	perfetto_owners_name_threads(perfetto);
	perfetto_ftrace_begin(perfetto);
}

static void give_held(struct perfetto *perfetto, struct held_packet *packet)
{
	perfetto->source.offset = packet->offset;
	perfetto->source.flaws->is_in_last = false;
	if (packet->kind == HELD_BUNDLE) {
		perfetto_ftrace_open(perfetto, packet);
	} else if (packet->kind == HELD_TRACK_EVENT) {
		perfetto_tracks_give(perfetto, packet->time, &packet->rest);
	} else if (packet->kind == HELD_SAMPLE) {
		perfetto_samples_give(perfetto, packet->time, &packet->rest);
	} else {
		struct trace_event event;
		struct frame_verdict verdict;
		held_event_unpack(&packet->rest, packet->time, &event, &verdict);
		trace_model_add(perfetto->model, &event);
	}
}

static void report(struct perfetto *perfetto, uint64_t end_offset, bool has_events)
{
	const struct input *input = perfetto->source.input;
	if (perfetto->source.ending == PACKETS_CUT)
		sink_truncated(perfetto->sink, "it is cut short in the packet at byte %" PRIu64,
			       end_offset);
	else if (perfetto->source.ending == PACKETS_DAMAGED)
		sink_truncated(perfetto->sink,
			       "no packet starts at byte %" PRIu64 ", so the rest is lost",
			       end_offset);
	else if (!has_events)
		warning("%s: the trace holds no kernel events, track events, frames or call stack "
			"samples; add a data source such as linux.ftrace to its config",
			input->name);
	const struct packet_flaws *flaws = perfetto->source.flaws;
	if (flaws->count)
		warning("%s: flawed packets are left out, %" PRIu64
			" in all; the first, at byte %" PRIu64
			", %s; if the trace was copied, copy it again with adb pull",
			input->name, flaws->count, flaws->first_offset, flaws->first_problem);
	perfetto_report_unread(perfetto);
	if (perfetto->undefined)
		warning("%s: %" PRIu64 " names, frames or tracks are used but never defined, and "
			"are shown without a name; in a ring buffer, set clear_period_ms in the "
			"config's incremental_state_config",
			input->name, perfetto->undefined);
	if (perfetto->other_machines)
		warning("%s: %" PRIu64 " packets from other machines are left out; record a trace "
			"on each of them",
			input->name, perfetto->other_machines);
	perfetto_clocks_report(&perfetto->clocks, input->name, trace_model_clocks(perfetto->model));
}

static void read_perfetto(struct input *input, const struct decode_options *options,
			  struct sink *sink)
{
	struct packet_flaws flaws = { 0 };
	struct perfetto perfetto = {
		.options = options,
		.sink = sink,
		.source = { .input = input, .flaws = &flaws },
		.sorter = sorter_create(SORTER_BYTES),
		.ftrace = perfetto_ftrace_create(),
		.tracks = perfetto_tracks_create(),
		.owners = perfetto_owners_create(),
		.samples = perfetto_samples_create(),
		.stacks = perfetto_stacks_create(),
		.frames = perfetto_frames_create(),
		.threads = perfetto_threads_create(),
		.symbols = perfetto_symbols_create(),
		.losses = perfetto_losses_create(),
	};
	perfetto.ahead = read_ahead_create(input, perfetto.sorter);
	for (struct text packet; packets_next(&perfetto.source, &packet);)
		add_packet(&perfetto, packet);
	uint64_t end_offset = perfetto.source.offset;
	bool has_events = perfetto.held_count;
	sequences_release(&perfetto.sequences);

	begin_model(&perfetto);
	for (struct held_packet *packet; (packet = read_ahead_next(perfetto.ahead));) {
		perfetto_ftrace_give_before(&perfetto, packet->time);
		give_held(&perfetto, packet);
	}
	perfetto_ftrace_give_before(&perfetto, NO_TIME);
	read_ahead_finish(perfetto.ahead);
	sorter_destroy(perfetto.sorter);

	report(&perfetto, end_offset, has_events);
	perfetto_losses_finish(&perfetto);
	perfetto_symbols_finish(&perfetto);
	perfetto_samples_finish(&perfetto);
	perfetto_ftrace_finish(&perfetto);
	perfetto_owners_finish(&perfetto);
	perfetto_tracks_finish(&perfetto);
	perfetto_stacks_finish(&perfetto);
	perfetto_frames_finish(&perfetto);
	perfetto_threads_finish(&perfetto);
	perfetto_clocks_release(&perfetto.clocks);
	packets_release(&perfetto.source);
	buffer_release(&perfetto.held);
	trace_model_end(perfetto.model);
}

const struct format perfetto_format = {
	.name = "Perfetto trace",
	.is_binary = true,
	.recognise = starts_as_perfetto,
	.read = read_perfetto,
};
