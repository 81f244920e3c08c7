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
	EVENT_GENERIC = 327,
	EVENT_ZERO = 331,
	EVENT_TIMER_ENTRY = 553,
	EVENT_TIMER_EXIT,
	EVENT_LOCAL_TIMER_ENTRY = 559,
	EVENT_LOCAL_TIMER_EXIT,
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

/* A driver's own marker event, and the numbers of its fields; 0 for one that it lacks. */
struct vendor_marker {
	uint16_t event;
	uint8_t pid, name, letter, begins, value;
};

static const struct vendor_marker vendor_markers[] = {
	{ 80, 1, 2, 0, 3, 0 },	       /* mdss */
	{ EVENT_ZERO, 3, 2, 0, 1, 4 }, /* `begins` is 1, 2 or 4 for B, E or C */
	{ 333, 1, 2, 3, 5, 4 },	       /* sde */
	{ 348, 1, 4, 5, 3, 6 },	       /* dpu, whose older form has the name in field 2 */
	{ 349, 1, 4, 5, 0, 6 },	       /* g2d */
	{ 350, 2, 1, 3, 0, 4 },	       /* mali */
	{ 467, 3, 4, 2, 0, 5 },	       /* lwis */
	{ 484, 1, 2, 4, 3, 5 },	       /* samsung */
};

static const struct vendor_marker *vendor_marker_of(unsigned number)
{
	for (size_t i = 0; i < COUNT_OF(vendor_markers); i++)
		if (vendor_markers[i].event == number)
			return &vendor_markers[i];
	return NULL;
}

static uint64_t vendor_letter(const struct vendor_marker *layout, const struct small_message *body)
{
	uint64_t letter = field_value(body, layout->letter),
		 begins = field_value(body, layout->begins);
	if (layout->event == EVENT_ZERO)
		return begins & 1 ? 'B' : begins & 2 ? 'E' : begins & 4 ? 'C' : 0;
	return letter || !has_field(body, layout->begins) ? letter : begins ? 'B' : 'E';
}

/* The pid need not be the writer's, so it is taken only for counters. */
static void parse_vendor_marker(struct kernel_events *events, const struct bundle_row *row,
				struct trace_event *event)
{
	enum { OLDER_NAME = 2 };
	const struct vendor_marker *layout = vendor_marker_of(row->bits);
	struct small_message body;
	read_small_message(events->source, row->text, &body);
	uint64_t letter = vendor_letter(layout, &body);
	event->in_interrupt = true; /* it may be, so it does not show that a binder call is over */
	if (letter != 'E')
		event->name = field_bytes(&body, has_field(&body, layout->name) ? layout->name
										: OLDER_NAME);
	if (letter == 'C') {
		event->kind = TRACE_COUNTER;
		event->pid = field_id(&body, layout->pid);
		event->value = (double)(int64_t)field_value(&body, layout->value);
	} else if (letter == 'B' || letter == 'E' || letter == 'I') {
		event->kind = letter == 'B'   ? TRACE_BEGIN
			      : letter == 'E' ? TRACE_END
					      : TRACE_INSTANT;
	} else {
		event->name = TEXT("");
	}
}

static void parse_gpu_event(struct kernel_events *events, const struct bundle_row *row,
			    struct trace_event *event)
{
	const struct gpu_event_type *type = gpu_event_numbered(row->bits);
	struct gpu_values *values = &events->gpu;
	struct small_message body;
	read_small_message(events->source, row->text, &body);
	values->present = 0;
	for (const struct gpu_field *field = type->fields; field->key.size; field++) {
		if (!field->number || !has_field(&body, field->number))
			continue;
		values->present |= 1U << field->role;
		values->numbers[field->role] = field_value(&body, field->number);
		if (field->role < ROLE_FENCE)
			values->texts[field->role] = field_bytes(&body, field->number);
	}
	make_gpu_event(type, values, event);
}

static void add_generic_field(struct kernel_events *events, struct text bytes)
{
	enum { NAME = 1, STRING = 3, SIGNED, UNSIGNED };
	struct small_message field;
	read_small_message(events->source, bytes, &field);
	buffer_printf(&events->scratch, " %.*s=", TEXT_BRIEF(field_bytes(&field, NAME)));
	if (has_field(&field, STRING))
		buffer_add(&events->scratch, field_bytes(&field, STRING));
	else
		buffer_printf(&events->scratch, "0x%" PRIx64,
			      field_value(&field, SIGNED) | field_value(&field, UNSIGNED));
}

/* Perfetto writes so the events that it has no message for, such as amdgpu's. */
static void parse_generic(struct kernel_events *events, const struct bundle_row *row,
			  struct trace_event *event)
{
	enum { NAME = 1, FIELD };
	struct small_message body;
	read_small_message(events->source, row->text, &body);
	const struct gpu_event_type *type = gpu_event_named(field_bytes(&body, NAME));
	if (type) {
		struct cursor rest = cursor_over(row->text);
		events->scratch.size = 0;
		for (struct protobuf_field field; next_field(events->source, &rest, &field);)
			if (field.number == FIELD)
				add_generic_field(events, field.bytes);
		read_gpu_text(type, text_of(buffer_string(&events->scratch)), &events->gpu);
		make_gpu_event(type, &events->gpu, event);
	}
	if (event->kind == TRACE_OTHER)
		event->name = field_bytes(&body, NAME);
}

enum event_use {
	NOT_YET_MET,
	UNUSED,
	PARSED,
	ENTERS_INTERRUPT,
	LEAVES_INTERRUPT,
	VENDOR_MARKER,
	GPU_EVENT,
	GENERIC,
};

static enum event_use find_use(unsigned number)
{
	switch (number) {
	case EVENT_PRINT:
	case EVENT_SWITCH:
	case EVENT_FREQUENCY:
	case EVENT_WAKEUP:
	case EVENT_BLOCKED_REASON:
	case EVENT_WAKING:
	case EVENT_WAKEUP_NEW:
	case EVENT_NEW_TASK:
	case EVENT_RENAME:
	case EVENT_BINDER:
	case EVENT_BINDER_RECEIVED:
		return PARSED;
	case EVENT_IPI_ENTRY:
	case EVENT_SOFTIRQ_ENTRY:
	case EVENT_IRQ_ENTRY:
	case EVENT_TIMER_ENTRY:
	case EVENT_LOCAL_TIMER_ENTRY:
		return ENTERS_INTERRUPT;
	case EVENT_IPI_EXIT:
	case EVENT_SOFTIRQ_EXIT:
	case EVENT_IRQ_EXIT:
	case EVENT_TIMER_EXIT:
	case EVENT_LOCAL_TIMER_EXIT:
		return LEAVES_INTERRUPT;
	case EVENT_GENERIC:
		return GENERIC;
	default:
		return vendor_marker_of(number)	    ? VENDOR_MARKER
		       : gpu_event_numbered(number) ? GPU_EVENT
						    : UNUSED;
	}
}

static unsigned slot_of(const struct bundle_row *row)
{
	return row->bits < KERNEL_EVENT_NUMBERS ? row->bits : 0;
}

bool kernel_event_is_used(struct kernel_events *events, const struct bundle_row *row)
{
	unsigned slot = slot_of(row);
	if (!events->uses[slot])
		events->uses[slot] = (uint8_t)find_use(slot);
	events->unread[slot] += events->uses[slot] == UNUSED;
	return events->uses[slot] != UNUSED;
}

void parse_kernel_event(struct kernel_events *events, uint64_t generation,
			const struct bundle_row *row, struct trace_event *event)
{
	enum event_use use = events->uses[slot_of(row)];
	event->kind = TRACE_OTHER;
	event->tid = row->tid;
	event->lacks_flags = true;
	if (use == PARSED)
		parse_body(events, generation, row, event);
	else if (use == ENTERS_INTERRUPT || use == LEAVES_INTERRUPT)
		event->kind = use == ENTERS_INTERRUPT ? TRACE_INTERRUPT_BEGIN : TRACE_INTERRUPT_END;
	else if (use == VENDOR_MARKER)
		parse_vendor_marker(events, row, event);
	else if (use == GPU_EVENT)
		parse_gpu_event(events, row, event);
	else if (use == GENERIC)
		parse_generic(events, row, event);
	if (event->kind == TRACE_OTHER && !event->name.size && use != UNUSED)
		events->unread[slot_of(row)]++;
}

void kernel_events_finish(struct kernel_events *events, struct sink *sink)
{
	for (unsigned number = 0; number < KERNEL_EVENT_NUMBERS; number++) {
		if (!events->unread[number])
			continue;
		events->scratch.size = 0;
		buffer_add(&events->scratch, kernel_event_name(number));
		if (!number)
			buffer_add(&events->scratch, TEXT("other kernel events"));
		else if (!events->scratch.size)
			buffer_printf(&events->scratch, "kernel event %u", number);
		sink_unread(sink, buffer_text(&events->scratch), events->unread[number]);
	}
	tuple_table_release(&events->symbol_keys);
	free(events->symbols.items);
	string_table_release(&events->names);
	buffer_release(&events->scratch);
}
