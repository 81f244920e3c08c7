/* As atrace prints a trace, and as trace-cmd report -l does. */
#include "simulator.h"

enum { NS_PER_SECOND = 1000000000, NS_PER_US = 1000 };

static void *begin_ftrace(struct output *output, const struct sim_settings *settings)
{
	output_printf(output,
		      "TRACE:\n# tracer: nop\n#\n# entries-in-buffer/entries-written: %" PRIu64
		      "/%" PRIu64 "   #P:%" PRIu64 "\n#\n",
		      settings->events, settings->events, settings->cpus);
	return output;
}

static void *begin_trace_cmd(struct output *output, const struct sim_settings *settings)
{
	output_printf(output, "cpus=%" PRIu64 "\n", settings->cpus);
	return output;
}

static void write_flags_and_time(struct output *output, const struct sim_event *event)
{
	output_printf(output, "%s %" PRIu64 ".%06" PRIu64 ": ",
		      event->in_interrupt ? "d.h2" : "d..2", event->time / NS_PER_SECOND,
		      event->time % NS_PER_SECOND / NS_PER_US);
}

static const char *wakeup_name(const struct sim_event *event)
{
	return event->kind == SIM_WAKING ? "sched_waking" : "sched_wakeup_new";
}

static void write_kernel_body(struct output *output, const struct sim_event *event)
{
	const struct sim_task *task = event->task, *target = event->target;
	if (event->kind == SIM_SWITCH)
		output_printf(output,
			      "sched_switch: prev_comm=%s prev_pid=%" PRId64 " prev_prio=120 "
			      "prev_state=%s ==> next_comm=%s next_pid=%" PRId64 " next_prio=120\n",
			      task->name, task->tid, event->state, target->name, target->tid);
	else if (event->kind == SIM_BLOCKED_REASON)
		output_printf(output,
			      "sched_blocked_reason: pid=%" PRId64
			      " iowait=%d caller=%s+0x18/0x24\n",
			      target->tid, event->is_iowait, event->text);
	else if (event->kind == SIM_FREQUENCY)
		output_printf(output, "cpu_frequency: state=%" PRIu64 " cpu_id=%u\n", event->number,
			      event->target_cpu);
	else if (event->kind == SIM_BINDER)
		output_printf(output,
			      "binder_transaction: transaction=%" PRIu64
			      " dest_node=0 dest_proc=%" PRId64 " dest_thread=%" PRId64
			      " reply=%d flags=0x10 code=0x3\n",
			      event->number, target->pid, event->is_reply ? target->tid : 0,
			      event->is_reply);
	else if (event->kind == SIM_BINDER_RECEIVED)
		output_printf(output, "binder_transaction_received: transaction=%" PRIu64 "\n",
			      event->number);
	else if (event->kind == SIM_PRINT)
		output_printf(output, "tracing_mark_write: %s\n", event->text);
	else
		output_printf(output, "%s: comm=%s pid=%" PRId64 " prio=120 target_cpu=%03u\n",
			      wakeup_name(event), target->name, target->tid, event->cpu);
}

static void write_ftrace(void *output, const struct sim_event *event)
{
	const struct sim_task *task = event->task;
	if (task->tid)
		output_printf(output, "%16s-%-5" PRId64 " (%5" PRId64 ") [%03u] ", task->name,
			      task->tid, task->pid, event->cpu);
	else
		output_printf(output, "          <idle>-0     (-----) [%03u] ", event->cpu);
	write_flags_and_time(output, event);
	write_kernel_body(output, event);
}

static void write_trace_cmd(void *output, const struct sim_event *event)
{
	const struct sim_task *task = event->task, *target = event->target;
	output_printf(output, "%16s-%-5" PRId64 " %3u", task->tid ? task->name : "<idle>",
		      task->tid, event->cpu);
	write_flags_and_time(output, event);
	if (event->kind == SIM_SWITCH)
		output_printf(output,
			      "sched_switch:         %s:%" PRId64 " [120] %c ==> %s:%" PRId64
			      " [120]\n",
			      task->name, task->tid, event->state[0], target->name, target->tid);
	else if (event->kind == SIM_PRINT)
		output_printf(output, "print:                tracing_mark_write: %s\n",
			      event->text);
	else if (event->kind == SIM_WAKEUP_NEW)
		output_printf(output, "%s:     %s:%" PRId64 " [120] CPU:%03u\n", wakeup_name(event),
			      target->name, target->tid, event->cpu);
	else
		write_kernel_body(output, event);
}

static void end_text(void *output)
{
	(void)output;
}

const struct sim_writer ftrace_writer = { begin_ftrace, write_ftrace, end_text };
const struct sim_writer trace_cmd_writer = { begin_trace_cmd, write_trace_cmd, end_text };
