/*
 * As Perfetto writes a trace: each CPU's events in bundles, which reach the file out of order, and
 * the threads' processes at the end.
 */
#include "base/protobuf.h"
#include "base/string_table.h"
#include "base/tuple_table.h"
#include "simulator.h"

enum { PACKET = 1, PACKET_FTRACE = 1, PACKET_TREE, PACKET_SEQUENCE = 10, PACKET_INTERNED = 12 };
enum { BUNDLE_CPU = 1, BUNDLE_EVENT, BUNDLE_COMPACT = 4, KERNEL_SYMBOLS = 26 };
enum { EVENT_TIME = 1, EVENT_TID, EVENT_PRINT, EVENT_SWITCH, EVENT_BLOCKED_REASON = 18 };
enum { EVENT_WAKING = 20, EVENT_IRQ_ENTRY = 36, EVENT_IRQ_EXIT, EVENT_WAKEUP_NEW = 114 };
enum { SWITCH_TIME = 1, SWITCH_STATE, SWITCH_TID, SWITCH_PRIORITY, COMPACT_NAME, SWITCH_NAME };
enum { WAKING_TIME = 7, WAKING_TID, WAKING_CPU, WAKING_PRIORITY, WAKING_NAME, WAKING_FLAGS };
enum { EVENT_FREQUENCY = 11, EVENT_BINDER = 50, EVENT_BINDER_RECEIVED };
enum { PACKET_TIME = 8, PACKET_TIMELINE = 76 };
enum { EXPECTED_DISPLAY = 1, ACTUAL_DISPLAY, EXPECTED_SURFACE, ACTUAL_SURFACE, FRAME_END };
enum { PRIORITY = 120, IN_HARD_INTERRUPT = 8, LEAST_BUNDLE_EVENTS = 300 };

struct bundle {
	struct buffer events, columns[WAKING_FLAGS + 1];
	struct string_table names;
	uint64_t count, last_switch, last_waking;
};

struct perfetto_writer {
	struct output *output;
	bool is_compact;
	uint64_t cookies;
	ARRAY(struct bundle) bundles; /* by CPU */
	struct string_table symbols;
	struct tuple_table tids;
	struct buffer tree, interned, packet, message, part;
};

static void *begin_full(struct output *output, const struct sim_settings *settings)
{
	struct perfetto_writer *writer = NEW(struct perfetto_writer);
	writer->output = output;
	ARRAY_EXTEND(writer->bundles, settings->cpus);
	return writer;
}

static void *begin_compact(struct output *output, const struct sim_settings *settings)
{
	struct perfetto_writer *writer = begin_full(output, settings);
	writer->is_compact = true;
	return writer;
}

/* Perfetto drops a bundle without a CPU, and an event without a thread. */
static void add_even_zero(struct buffer *message, unsigned field, uint64_t value)
{
	add_protobuf_varint(message, field << 3);
	add_protobuf_varint(message, value);
}

static void write_packet(struct perfetto_writer *writer, unsigned field, struct buffer *payload)
{
	protobuf_write_message(&writer->packet, field, payload);
	protobuf_write_number(&writer->packet, PACKET_SEQUENCE, 1);
	if (writer->interned.size)
		protobuf_write_message(&writer->packet, PACKET_INTERNED, &writer->interned);
	protobuf_write_message(&writer->output->buffer, PACKET, &writer->packet);
	output_written(writer->output);
}

static void write_bundle(struct perfetto_writer *writer, size_t cpu)
{
	struct bundle *bundle = &writer->bundles.items[cpu];
	for (size_t i = 0; i < bundle->names.strings.count; i++)
		protobuf_write_bytes(&writer->part, COMPACT_NAME, bundle->names.strings.items[i]);
	for (unsigned field = 0; field < COUNT_OF(bundle->columns); field++)
		if (bundle->columns[field].size)
			protobuf_write_message(&writer->part, field, &bundle->columns[field]);
	if (writer->part.size)
		protobuf_write_message(&bundle->events, BUNDLE_COMPACT, &writer->part);
	add_even_zero(&bundle->events, BUNDLE_CPU, cpu);
	write_packet(writer, PACKET_FTRACE, &bundle->events);
	string_table_release(&bundle->names);
	bundle->count = bundle->last_switch = bundle->last_waking = 0;
}

/* As Linux numbers them from 4.14 on. */
static uint64_t state_bits(const char *state)
{
	static const char letters[] = "SDTtXZPI";
	if (state[0] == 'R')
		return state[1] == '+' ? 0x100 : 0;
	return 1U << (strchr(letters, state[0]) - letters);
}

static void add_compact(struct bundle *bundle, const struct sim_event *event)
{
	struct buffer *columns = bundle->columns;
	uint32_t name = string_table_intern(&bundle->names, text_of(event->target->name));
	bool is_switch = event->kind == SIM_SWITCH;
	uint64_t *last = is_switch ? &bundle->last_switch : &bundle->last_waking;
	add_protobuf_varint(&columns[is_switch ? SWITCH_TIME : WAKING_TIME], event->time - *last);
	*last = event->time;
	add_protobuf_varint(&columns[is_switch ? SWITCH_TID : WAKING_TID],
			    (uint64_t)event->target->tid);
	add_protobuf_varint(&columns[is_switch ? SWITCH_PRIORITY : WAKING_PRIORITY], PRIORITY);
	add_protobuf_varint(&columns[is_switch ? SWITCH_NAME : WAKING_NAME], name);
	if (is_switch) {
		add_protobuf_varint(&columns[SWITCH_STATE], state_bits(event->state));
	} else {
		add_protobuf_varint(&columns[WAKING_CPU], event->cpu);
		add_protobuf_varint(&columns[WAKING_FLAGS],
				    event->in_interrupt ? IN_HARD_INTERRUPT : 0);
	}
}

/* Its body is in `part`. */
static void add_event(struct perfetto_writer *writer, const struct sim_event *event, unsigned field)
{
	protobuf_write_number(&writer->message, EVENT_TIME, event->time);
	add_even_zero(&writer->message, EVENT_TID, (uint64_t)event->task->tid);
	protobuf_write_message(&writer->message, field, &writer->part);
	protobuf_write_message(&writer->bundles.items[event->cpu].events, BUNDLE_EVENT,
			       &writer->message);
}

static void add_task(struct buffer *body, unsigned first_field, const struct sim_task *task)
{
	protobuf_write_bytes(body, first_field, text_of(task->name));
	protobuf_write_number(body, first_field + 1, (uint64_t)task->tid);
	protobuf_write_number(body, first_field + 2, PRIORITY);
}

static uint64_t symbol_id(struct perfetto_writer *writer, const char *name)
{
	size_t known = writer->symbols.strings.count;
	uint64_t id = string_table_intern(&writer->symbols, text_of(name)) + 1;
	if (id > known) {
		protobuf_write_number(&writer->message, 1, id);
		protobuf_write_bytes(&writer->message, 2, text_of(name));
		protobuf_write_message(&writer->interned, KERNEL_SYMBOLS, &writer->message);
	}
	return id;
}

/* A full event has no flags, so only events of their own show an interrupt. */
static void add_full(struct perfetto_writer *writer, const struct sim_event *event)
{
	struct buffer *body = &writer->part;
	if (event->kind == SIM_SWITCH) {
		add_task(body, 1, event->task);
		protobuf_write_number(body, 4, state_bits(event->state));
		add_task(body, 5, event->target);
		add_event(writer, event, EVENT_SWITCH);
	} else if (event->kind == SIM_BLOCKED_REASON) {
		protobuf_write_number(body, 1, (uint64_t)event->target->tid);
		protobuf_write_number(body, 2, symbol_id(writer, event->text));
		protobuf_write_number(body, 3, event->is_iowait);
		add_event(writer, event, EVENT_BLOCKED_REASON);
	} else if (event->kind == SIM_FREQUENCY) {
		protobuf_write_number(body, 1, event->number);
		add_even_zero(body, 2, event->target_cpu);
		add_event(writer, event, EVENT_FREQUENCY);
	} else if (event->kind == SIM_BINDER) {
		protobuf_write_number(body, 1, event->number);
		protobuf_write_number(body, 3, (uint64_t)event->target->pid);
		protobuf_write_number(body, 4, event->is_reply ? (uint64_t)event->target->tid : 0);
		protobuf_write_number(body, 5, event->is_reply);
		add_event(writer, event, EVENT_BINDER);
	} else if (event->kind == SIM_BINDER_RECEIVED) {
		protobuf_write_number(body, 1, event->number);
		add_event(writer, event, EVENT_BINDER_RECEIVED);
	} else if (event->kind == SIM_PRINT) {
		buffer_printf(&writer->message, "%s\n", event->text);
		protobuf_write_message(body, 2, &writer->message);
		add_event(writer, event, EVENT_PRINT);
	} else {
		if (event->in_interrupt)
			add_event(writer, event, EVENT_IRQ_ENTRY);
		add_task(body, 1, event->target);
		add_event(writer, event,
			  event->kind == SIM_WAKING ? EVENT_WAKING : EVENT_WAKEUP_NEW);
		if (event->in_interrupt)
			add_event(writer, event, EVENT_IRQ_EXIT);
	}
}

static void list_thread(struct perfetto_writer *writer, const struct sim_task *task)
{
	size_t known = writer->tids.count;
	if (!task->tid || tuple_table_intern(&writer->tids, &task->tid, sizeof(task->tid)) < known)
		return;
	protobuf_write_number(&writer->message, 1, (uint64_t)task->tid);
	protobuf_write_number(&writer->message, 3, (uint64_t)task->pid);
	protobuf_write_message(&writer->tree, 2, &writer->message);
	if (!task->process)
		return;
	protobuf_write_number(&writer->message, 1, (uint64_t)task->pid);
	protobuf_write_bytes(&writer->message, 3, text_of(task->process));
	protobuf_write_message(&writer->tree, 1, &writer->message);
}

static void write_event(void *receiver, const struct sim_event *event)
{
	struct perfetto_writer *writer = receiver;
	struct bundle *bundle = &writer->bundles.items[event->cpu];
	if (writer->is_compact && (event->kind == SIM_SWITCH || event->kind == SIM_WAKING))
		add_compact(bundle, event);
	else
		add_full(writer, event);
	if (event->target)
		list_thread(writer, event->target);
	if (++bundle->count == LEAST_BUNDLE_EVENTS * (1 + event->cpu % 4))
		write_bundle(writer, event->cpu);
}

/* Its body is in `part`. */
static void write_frame_event(struct perfetto_writer *writer, unsigned kind, uint64_t time)
{
	protobuf_write_message(&writer->message, kind, &writer->part);
	protobuf_write_number(&writer->packet, PACKET_TIME, time);
	write_packet(writer, PACKET_TIMELINE, &writer->message);
}

/* A surface's frame has two fields more than the display's, before its pid and after it. */
static void write_frame_span(struct perfetto_writer *writer, const struct sim_timeline_frame *frame,
			     bool is_actual)
{
	struct buffer *body = &writer->part;
	unsigned shift = frame->layer ? 2 : 0;
	protobuf_write_number(body, 1, ++writer->cookies);
	protobuf_write_number(body, 2, (uint64_t)frame->vsync_id);
	protobuf_write_number(body, frame->layer ? 4 : 3, (uint64_t)frame->pid);
	if (frame->layer) {
		protobuf_write_number(body, 3, (uint64_t)frame->display_id);
		buffer_printf(&writer->message, "TX - %s", frame->layer);
		protobuf_write_message(body, 5, &writer->message);
	}
	if (is_actual) {
		protobuf_write_number(body, 4 + shift, frame->jank == 1 ? 1 : 2);
		protobuf_write_number(body, 7 + shift, frame->jank);
	}
	write_frame_event(writer, EXPECTED_DISPLAY + is_actual + shift,
			  is_actual ? frame->begin : frame->vsync);
	protobuf_write_number(body, 1, writer->cookies);
	write_frame_event(writer, FRAME_END, is_actual ? frame->end : frame->deadline);
}

static void write_frame(void *writer, const struct sim_timeline_frame *frame)
{
	write_frame_span(writer, frame, false);
	write_frame_span(writer, frame, true);
}

static void end(void *receiver)
{
	struct perfetto_writer *writer = receiver;
	for (size_t cpu = writer->bundles.count; cpu--;) {
		struct bundle *bundle = &writer->bundles.items[cpu];
		write_bundle(writer, cpu);
		buffer_release(&bundle->events);
		for (size_t i = 0; i < COUNT_OF(bundle->columns); i++)
			buffer_release(&bundle->columns[i]);
	}
	write_packet(writer, PACKET_TREE, &writer->tree);
	struct buffer *buffers[] = { &writer->tree, &writer->interned, &writer->packet,
				     &writer->message, &writer->part };
	for (size_t i = 0; i < COUNT_OF(buffers); i++)
		buffer_release(buffers[i]);
	string_table_release(&writer->symbols);
	tuple_table_release(&writer->tids);
	free(writer->bundles.items);
	free(writer);
}

const struct sim_writer perfetto_writer = { begin_compact, write_event, end, write_frame };
const struct sim_writer perfetto_full_writer = { begin_full, write_event, end, write_frame };
