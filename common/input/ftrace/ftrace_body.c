/* The bodies of events, as the kernel prints them and as trace-cmd's plugins do. */
#include "base/scan.h"
#include "input/ftrace/atrace_marker.h"
#include "input/ftrace/ftrace_line.h"

enum { CLONE_THREAD_FLAG = 0x10000 };

/* Removes and returns what precedes `key`, which starts with a space, and drops the key. */
static inline bool take_before(struct text *body, const char *key, struct text *before)
{
	const char *end = text_end(*body);
	for (const char *space = body->at; (space = scan_to(space, end, ' ')) < end; space++) {
		struct text rest = text_between(space, end);
		if (text_take_prefix(&rest, key)) {
			*before = text_between(body->at, space);
			*body = rest;
			return true;
		}
	}
	return false;
}

static inline struct text take_value(struct text *body)
{
	struct text value = text_between(body->at, scan_to(body->at, text_end(*body), ' '));
	*body = text_after(*body, value.size);
	return value;
}

/* It ends at a space, or with the text. */
static inline bool take_tid(struct text *body, int64_t *tid)
{
	uint64_t value;
	size_t size = scan_decimal(body->at, text_end(*body), &value);
	if (!size || size > SAFE_DECIMAL_DIGITS || value > UINT32_MAX ||
	    (size < body->size && body->at[size] != ' '))
		return false;
	*body = text_after(*body, size);
	*tid = (int64_t)value;
	return true;
}

/* "NAME pid=12 prio=", given those two keys. A name may hold the first of them. */
static inline bool take_keyed_thread(struct text *body, const char *tid_key, const char *next_key,
				     struct text *name, int64_t *tid)
{
	const char *start = body->at;
	for (struct text before; take_before(body, tid_key, &before);) {
		*name = text_between(start, text_end(before));
		struct text rest = *body;
		if (take_tid(&rest, tid) && text_take_prefix(&rest, next_key)) {
			*body = rest;
			return true;
		}
	}
	return false;
}

/* "kworker/2:1:2923 [120]" */
static bool take_plugin_thread(struct text *body, struct text *name, int64_t *tid)
{
	const char *start = body->at;
	for (struct text before; take_before(body, " [", &before);) {
		struct text thread = text_between(start, text_end(before)), rest = *body;
		size_t digits_at = thread.size;
		while (digits_at && thread.at[digits_at - 1] >= '0' &&
		       thread.at[digits_at - 1] <= '9')
			digits_at--;
		struct text digits = text_after(thread, digits_at), priority = take_value(&rest);
		if (digits_at && thread.at[digits_at - 1] == ':' && text_ends_with(priority, "]") &&
		    take_tid(&digits, tid)) {
			*name = (struct text){ start, digits_at - 1 };
			*body = rest;
			return true;
		}
	}
	return false;
}

static bool take_state(struct ftrace_bodies *bodies, struct text *body, struct trace_event *event)
{
	struct text state = take_value(body);
	uint64_t bits;
	event->state = sched_state_of_letters(state);
	if (!event->state &&
	    (text_starts_with(state, "0x") ? parse_hex(state, &bits) : parse_decimal(state, &bits)))
		event->state = sched_state_of_bits(bits, &bodies->layout);
	return state.size;
}

static bool parse_switch(struct ftrace_bodies *bodies, struct text body, struct trace_event *event)
{
	struct text skipped;
	event->kind = TRACE_SWITCH;
	if (text_take_prefix(&body, "prev_comm="))
		return take_keyed_thread(&body, " prev_pid=", " prev_prio=", &event->thread_name,
					 &event->tid) &&
		       take_before(&body, " prev_state=", &skipped) &&
		       take_state(bodies, &body, event) &&
		       take_before(&body, " next_comm=", &skipped) &&
		       take_keyed_thread(&body, " next_pid=", " next_prio=", &event->target_name,
					 &event->target);
	return take_plugin_thread(&body, &event->thread_name, &event->tid) &&
	       text_take_prefix(&body, " ") && take_state(bodies, &body, event) &&
	       text_take_prefix(&body, " ==> ") &&
	       take_plugin_thread(&body, &event->target_name, &event->target);
}

static bool parse_wakeup(enum trace_event_kind kind, struct text body, struct trace_event *event)
{
	event->kind = kind;
	if (text_take_prefix(&body, "comm="))
		return take_keyed_thread(&body, " pid=", " ", &event->target_name, &event->target);
	return take_plugin_thread(&body, &event->target_name, &event->target);
}

static bool take_target(struct text *body, struct trace_event *event)
{
	return text_take_prefix(body, "pid=") && take_tid(body, &event->target);
}

static bool parse_blocked_reason(struct text body, struct trace_event *event)
{
	struct text iowait;
	if (!take_target(&body, event) || !take_before(&body, " caller=", &iowait))
		return false;
	event->is_iowait = text_ends_with(iowait, "wait=1");
	struct text caller = take_value(&body);
	uint64_t index; /* Perfetto's export gives one, into a table that it leaves out */
	event->kind = TRACE_BLOCKED_REASON;
	if (!parse_hex(caller, &index) || index > UINT32_MAX)
		event->name = text_take_until(&caller, '+');
	return true;
}

static bool parse_new_task(struct text body, struct trace_event *event)
{
	uint64_t flags;
	event->kind = TRACE_NEW_THREAD;
	if (!take_target(&body, event) || !text_take_prefix(&body, " comm=") ||
	    !take_before(&body, " clone_flags=", &event->target_name))
		return false;
	if (parse_hex(take_value(&body), &flags))
		event->target_pid = flags & CLONE_THREAD_FLAG ? event->pid : event->target;
	return true;
}

/* Newer kernels leave the pid out, when it is the line's own. */
static bool parse_rename(struct text body, struct trace_event *event)
{
	struct text skipped;
	event->kind = TRACE_THREAD_NAME;
	event->target = event->tid;
	return (!text_starts_with(body, "pid=") || take_target(&body, event)) &&
	       take_before(&body, " newcomm=", &skipped) &&
	       take_before(&body, " oom_score_adj=", &event->target_name);
}

static bool parse_frequency(struct text body, struct trace_event *event)
{
	event->kind = TRACE_FREQUENCY;
	return text_take_prefix(&body, "state=") &&
	       parse_decimal(take_value(&body), &event->count) &&
	       text_take_prefix(&body, " cpu_id=") && take_tid(&body, &event->target);
}

/* The value after `key`, in decimal or with 0x. It removes all up to there. */
static inline bool take_number(struct text *body, const char *key, uint64_t *number)
{
	struct text skipped;
	if (!take_before(body, key, &skipped))
		return false;
	struct text value = take_value(body);
	return text_starts_with(value, "0x") ? parse_hex(value, number)
					     : parse_decimal(value, number);
}

/* The kernel prints "transaction=", "dest_proc=" and "dest_thread="; raw fields have other names.
 */
static bool parse_binder(struct text suffix, struct text body, struct trace_event *event)
{
	if (suffix.size && !text_is(suffix, "_received"))
		return true;
	bool is_raw = text_take_prefix(&body, "debug_id=");
	int64_t id;
	if ((!is_raw && !text_take_prefix(&body, "transaction=")) ||
	    !parse_signed(take_value(&body), &id))
		return false;
	event->cookie = (uint64_t)id;
	if (suffix.size) {
		event->kind = TRACE_BINDER_RECEIVED;
		return true;
	}
	uint64_t pid, tid, is_reply, flags;
	if (!take_number(&body, is_raw ? " to_proc=" : " dest_proc=", &pid) ||
	    !take_number(&body, is_raw ? " to_thread=" : " dest_thread=", &tid) ||
	    !take_number(&body, " reply=", &is_reply) || !take_number(&body, " flags=", &flags))
		return false;
	event->kind = binder_transaction_kind(is_reply, flags);
	event->target_pid = (int32_t)pid;
	event->target = (int32_t)tid;
	return true;
}

/* trace-cmd puts the writer before the text: "tracing_mark_write: ", or else its address. */
static struct text printed_text(struct text body)
{
	struct text rest = body;
	text_take_prefix(&rest, "ip=");
	struct text writer = take_value(&rest);
	rest = text_trim_start(rest);
	if (text_take_prefix(&rest, "buf=") ||
	    (text_ends_with(writer, ":") && !text_is(writer, "trace_event_clock_sync:")))
		return rest;
	return body;
}

static bool parse_scheduler_event(struct ftrace_bodies *bodies, struct text name, struct text body,
				  struct trace_event *event)
{
	if (text_is(name, "switch"))
		return parse_switch(bodies, body, event);
	if (text_is(name, "waking"))
		return parse_wakeup(TRACE_WAKING, body, event);
	if (text_is(name, "wakeup"))
		return parse_wakeup(TRACE_WAKEUP, body, event);
	if (text_is(name, "wakeup_new"))
		return parse_wakeup(TRACE_WAKEUP_NEW, body, event);
	return !text_is(name, "blocked_reason") || parse_blocked_reason(body, event);
}

static enum trace_event_kind interrupt_kind(struct text name)
{
	if (!text_take_prefix(&name, "irq_handler_") && !text_take_prefix(&name, "softirq_") &&
	    !text_take_prefix(&name, "ipi_"))
		return TRACE_OTHER;
	return text_is(name, "entry")  ? TRACE_INTERRUPT_BEGIN
	       : text_is(name, "exit") ? TRACE_INTERRUPT_END
				       : TRACE_OTHER;
}

/* "<...>", or "<7952>" from systrace. */
static bool is_placeholder(struct text comm)
{
	return text_starts_with(comm, "<") && text_ends_with(comm, ">");
}

static void parse_gpu_event(struct ftrace_bodies *bodies, const struct ftrace_line *line,
			    struct trace_event *event)
{
	const struct gpu_event_type *type = gpu_event_named(line->event);
	if (!type)
		return;
	read_gpu_text(type, line->body, &bodies->gpu);
	make_gpu_event(type, &bodies->gpu, event);
}

static bool parse_named(struct ftrace_bodies *bodies, const struct ftrace_line *line,
			struct trace_event *event)
{
	struct text name = line->event;
	if (text_take_prefix(&name, "sched_"))
		return parse_scheduler_event(bodies, name, line->body, event);
	if (text_ends_with(name, "mark_write"))
		parse_atrace_marker(line->body, event, bodies->clocks);
	else if (text_is(name, "print") || text_is(name, "0"))
		parse_atrace_marker(printed_text(line->body), event, bodies->clocks);
	else if (text_is(name, "cpu_frequency"))
		return parse_frequency(line->body, event);
	else if (text_take_prefix(&name, "binder_transaction"))
		return parse_binder(name, line->body, event);
	else if (text_is(name, "task_newtask"))
		return parse_new_task(line->body, event);
	else if (text_is(name, "task_rename"))
		return parse_rename(line->body, event);
	else if (!(event->kind = interrupt_kind(name)))
		parse_gpu_event(bodies, line, event);
	else if (line->has_flags)
		event->kind = TRACE_NO_EFFECT;
	return true;
}

/* Flattened, so that every key is compared as a constant. */
__attribute__((flatten)) bool parse_ftrace_body(struct ftrace_bodies *bodies,
						const struct ftrace_line *line,
						struct trace_event *event)
{
	*event = BLANK_TRACE_EVENT;
	event->time = line->time;
	event->tid = line->tid;
	event->pid = line->pid;
	event->cpu = line->cpu;
	event->in_interrupt = line->in_interrupt;
	event->lacks_flags = !line->has_flags;
	if (!is_placeholder(line->comm))
		event->name_when_read = line->comm;

	if (!parse_named(bodies, line, event))
		return false;
	if (event->kind == TRACE_OTHER && !event->name.size)
		event->name = line->event.size ? line->event : TEXT("[line of another tracer]");
	return true;
}
