#include "input/perfetto/kernel_event.h"

#include "input/ftrace/atrace_marker.h"

enum {
	EVENT_PRINT = 3,
	EVENT_SWITCH,
	EVENT_FREQUENCY = 11,
	EVENT_WAKEUP = 17,
	EVENT_BLOCKED_REASON,
	EVENT_WAKING = 20,
	EVENT_IPI_ENTRY,
	EVENT_IPI_EXIT,
	EVENT_SOFTIRQ_ENTRY = 24,
	EVENT_SOFTIRQ_EXIT,
	EVENT_IRQ_ENTRY = 36,
	EVENT_IRQ_EXIT,
	EVENT_BINDER = 50,
	EVENT_BINDER_RECEIVED,
	EVENT_WAKEUP_NEW = 114,
	EVENT_NEW_TASK = 235,
	EVENT_RENAME,
};
enum { PRINT_TEXT = 2 };
enum { SWITCH_NAME = 1, SWITCH_TID, SWITCH_STATE = 4, SWITCH_NEXT_NAME, SWITCH_NEXT_TID };
enum { WAKEUP_NAME = 1, WAKEUP_TID };
enum { BLOCKED_TID = 1, BLOCKED_CALLER, BLOCKED_IOWAIT };
enum { BINDER_ID = 1, BINDER_PID = 3, BINDER_TID, BINDER_IS_REPLY, BINDER_FLAGS = 7 };
enum { FREQUENCY_KILOHERTZ = 1, FREQUENCY_CPU };
enum { TASK_TID = 1, TASK_NAME, TASK_FLAGS, RENAME_NAME = 3, CLONE_THREAD_FLAG = 0x10000 };

void kernel_events_define(struct kernel_events *events, uint64_t generation, uint64_t iid,
			  struct text name)
{
	uint64_t key[2] = { generation, iid };
	size_t index = tuple_table_intern(&events->symbol_keys, key, sizeof(key));
	ARRAY_EXTEND(events->symbols, index + 1);
	events->symbols.items[index] = string_table_intern(&events->names, name);
}

static void parse_switch(struct kernel_events *events, const struct small_message *body,
			 struct trace_event *event)
{
	event->kind = TRACE_SWITCH;
	event->tid = field_id(body, SWITCH_TID);
	event->thread_name = field_bytes(body, SWITCH_NAME);
	event->state = sched_state_of_bits(field_value(body, SWITCH_STATE), &events->layout);
	event->target = field_id(body, SWITCH_NEXT_TID);
	event->target_name = field_bytes(body, SWITCH_NEXT_NAME);
}

/* The caller has a name only if the trace was recorded with symbolize_ksyms. */
static void parse_blocked_reason(struct kernel_events *events, uint64_t generation,
				 const struct small_message *body, struct trace_event *event)
{
	uint64_t key[2] = { generation, field_value(body, BLOCKED_CALLER) };
	uint32_t index;
	event->kind = TRACE_BLOCKED_REASON;
	event->target = field_id(body, BLOCKED_TID);
	event->is_iowait = field_value(body, BLOCKED_IOWAIT);
	if (tuple_table_find(&events->symbol_keys, key, sizeof(key), &index))
		event->name = string_table_text(&events->names, events->symbols.items[index]);
}

static void parse_binder(const struct small_message *body, struct trace_event *event)
{
	event->kind = binder_transaction_kind(field_value(body, BINDER_IS_REPLY),
					      field_value(body, BINDER_FLAGS));
	event->cookie = (uint64_t)field_id(body, BINDER_ID);
	event->target_pid = field_id(body, BINDER_PID);
	event->target = field_id(body, BINDER_TID);
}

static void parse_new_task(const struct kernel_events *events, const struct small_message *body,
			   struct trace_event *event)
{
	event->kind = TRACE_NEW_THREAD;
	event->target = field_id(body, TASK_TID);
	event->target_name = field_bytes(body, TASK_NAME);
	event->target_pid = field_value(body, TASK_FLAGS) & CLONE_THREAD_FLAG
				    ? trace_model_thread(events->model, event->tid).pid
				    : event->target;
}

static void parse_body(struct kernel_events *events, uint64_t generation,
		       const struct bundle_row *row, struct trace_event *event)
{
	struct small_message body;
	read_small_message(events->source, row->text, &body);
	switch (row->bits) {
	case EVENT_PRINT:
		parse_atrace_marker(field_bytes(&body, PRINT_TEXT), event, NULL);
		break;
	case EVENT_SWITCH:
		parse_switch(events, &body, event);
		break;
	case EVENT_BLOCKED_REASON:
		parse_blocked_reason(events, generation, &body, event);
		break;
	case EVENT_FREQUENCY:
		event->kind = TRACE_FREQUENCY;
		event->target = (uint32_t)field_value(&body, FREQUENCY_CPU);
		event->count = field_value(&body, FREQUENCY_KILOHERTZ);
		break;
	case EVENT_BINDER:
		parse_binder(&body, event);
		break;
	case EVENT_BINDER_RECEIVED:
		event->kind = TRACE_BINDER_RECEIVED;
		event->cookie = (uint64_t)field_id(&body, BINDER_ID);
		break;
	case EVENT_NEW_TASK:
		parse_new_task(events, &body, event);
		break;
	case EVENT_RENAME: /* newer kernels leave out the tid, and rename only the caller */
		event->kind = TRACE_THREAD_NAME;
		event->target = has_field(&body, TASK_TID) ? field_id(&body, TASK_TID) : event->tid;
		event->target_name = field_bytes(&body, RENAME_NAME);
		break;
	default:
		event->kind = row->bits == EVENT_WAKING	  ? TRACE_WAKING
			      : row->bits == EVENT_WAKEUP ? TRACE_WAKEUP
							  : TRACE_WAKEUP_NEW;
		event->target = field_id(&body, WAKEUP_TID);
		event->target_name = field_bytes(&body, WAKEUP_NAME);
	}
}

enum event_use { UNUSED, PARSED, ENTERS_INTERRUPT, LEAVES_INTERRUPT };

static const uint8_t uses[] = {
	[EVENT_PRINT] = PARSED,
	[EVENT_SWITCH] = PARSED,
	[EVENT_FREQUENCY] = PARSED,
	[EVENT_WAKEUP] = PARSED,
	[EVENT_BLOCKED_REASON] = PARSED,
	[EVENT_WAKING] = PARSED,
	[EVENT_WAKEUP_NEW] = PARSED,
	[EVENT_NEW_TASK] = PARSED,
	[EVENT_RENAME] = PARSED,
	[EVENT_BINDER] = PARSED,
	[EVENT_BINDER_RECEIVED] = PARSED,
	[EVENT_IPI_ENTRY] = ENTERS_INTERRUPT,
	[EVENT_SOFTIRQ_ENTRY] = ENTERS_INTERRUPT,
	[EVENT_IRQ_ENTRY] = ENTERS_INTERRUPT,
	[EVENT_IPI_EXIT] = LEAVES_INTERRUPT,
	[EVENT_SOFTIRQ_EXIT] = LEAVES_INTERRUPT,
	[EVENT_IRQ_EXIT] = LEAVES_INTERRUPT,
};

bool kernel_event_is_used(const struct bundle_row *row)
{
	return row->bits < COUNT_OF(uses) && uses[row->bits];
}

void parse_kernel_event(struct kernel_events *events, uint64_t generation,
			const struct bundle_row *row, struct trace_event *event)
{
	event->tid = row->tid;
	event->lacks_flags = true;
	if (!kernel_event_is_used(row))
		event->kind = TRACE_OTHER;
	else if (uses[row->bits] == PARSED)
		parse_body(events, generation, row, event);
	else
		event->kind = uses[row->bits] == ENTERS_INTERRUPT ? TRACE_INTERRUPT_BEGIN
								  : TRACE_INTERRUPT_END;
}

void kernel_events_release(struct kernel_events *events)
{
	tuple_table_release(&events->symbol_keys);
	free(events->symbols.items);
	string_table_release(&events->names);
}
