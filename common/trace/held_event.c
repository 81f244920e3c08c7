#include "trace/held_event.h"

/* Most events are markers, which need only the first few members. */
static bool has_rare_members(const struct trace_event *event)
{
	return event->state || event->in_interrupt || event->is_partial || event->inner_time ||
	       event->is_iowait || event->family || event->lacks_flags || event->is_unnestable ||
	       event->cpu != NO_ID || event->target != NO_ID || event->target_pid != NO_ID ||
	       event->thread_name.size || event->name_when_read.size || event->target_name.size ||
	       event->verdict;
}

/* Rotated, so that NO_ID and small ids are all short. */
static void add_id(struct buffer *out, int64_t id)
{
	add_protobuf_varint(out, (uint64_t)id << 1 | (uint64_t)id >> 63);
}

static int64_t take_id(struct cursor *held)
{
	uint64_t rotated = protobuf_varint(held);
	return (int64_t)(rotated >> 1 | rotated << 63);
}

void held_event_pack(struct buffer *out, const struct trace_event *event)
{
	static const struct frame_verdict no_verdict;
	add_protobuf_varint(out, event->kind);
	add_protobuf_varint(out, event->place);
	add_protobuf_varint(out, event->count);
	add_id(out, event->tid);
	add_id(out, event->pid);
	add_protobuf_bytes(out, event->name);
	add_protobuf_bytes(out, event->track);
	add_protobuf_bytes(out, event->scope);
	if (!has_rare_members(event))
		return;
	add_protobuf_varint(out, event->state);
	add_protobuf_varint(out, event->in_interrupt);
	add_protobuf_varint(out, event->is_partial);
	add_protobuf_varint(out, event->is_iowait);
	add_protobuf_varint(out, event->lacks_flags);
	add_protobuf_varint(out, event->family);
	add_protobuf_varint(out, event->is_unnestable);
	add_protobuf_varint(out, event->inner_time);
	add_id(out, event->cpu);
	add_id(out, event->target);
	add_id(out, event->target_pid);
	add_protobuf_bytes(out, event->thread_name);
	add_protobuf_bytes(out, event->name_when_read);
	add_protobuf_bytes(out, event->target_name);
	struct frame_verdict verdict = event->verdict ? *event->verdict : no_verdict;
	for (size_t i = 0; i < TIMELINE_FIELDS; i++)
		add_protobuf_bytes(out, *verdict_field(&verdict, i));
}

void held_event_unpack(struct cursor *held, uint64_t time, struct trace_event *event,
		       struct frame_verdict *verdict)
{
	*event = BLANK_TRACE_EVENT;
	event->time = time;
	event->kind = (enum trace_event_kind)protobuf_varint(held);
	event->place = protobuf_varint(held);
	event->count = protobuf_varint(held);
	event->tid = take_id(held);
	event->pid = take_id(held);
	event->name = protobuf_bytes(held);
	event->track = protobuf_bytes(held);
	event->scope = protobuf_bytes(held);
	if (!cursor_left(held))
		return;
	event->state = (enum sched_state)protobuf_varint(held);
	event->in_interrupt = protobuf_varint(held);
	event->is_partial = protobuf_varint(held);
	event->is_iowait = protobuf_varint(held);
	event->lacks_flags = protobuf_varint(held);
	event->family = (uint8_t)protobuf_varint(held);
	event->is_unnestable = protobuf_varint(held);
	event->inner_time = protobuf_varint(held);
	event->cpu = take_id(held);
	event->target = take_id(held);
	event->target_pid = take_id(held);
	event->thread_name = protobuf_bytes(held);
	event->name_when_read = protobuf_bytes(held);
	event->target_name = protobuf_bytes(held);
	for (size_t i = 0; i < TIMELINE_FIELDS; i++)
		*verdict_field(verdict, i) = protobuf_bytes(held);
	event->verdict = verdict;
}
