#include "recording/perf/user_stack.h"

/* The registers that perf asks for, by which a recording without features tells its machine. */
#define X86_64_REGISTERS UINT64_C(0xff0fff)
#define AARCH64_REGISTERS UINT64_C(0x1ffffffff)

/* A smaller share of stacks is told only by --info. */
#define WARNING_SHARE 0.01

static void set_callers(struct user_stacks *stacks, struct call_chain *chain)
{
	chain->user.callers =
		(struct words){ (const char *)stacks->callers.items, stacks->callers.count };
	chain->user_is_stepped = true;
}

/* Under --call-graph lbr each branch is a call that has not returned, the innermost first. */
static void take_branch_calls(struct user_stacks *stacks, const struct sample_fields *fields,
			      struct call_chain *chain)
{
	stacks->callers.count = 0;
	for (struct cursor in = cursor_over(fields->branches); cursor_left(&in);) {
		ARRAY_PUSH(stacks->callers, htole64(cursor_u64(&in)));
		uint64_t target = cursor_u64(&in);
		cursor_u64(&in); /* flags */
		if (!chain->user.is_present)
			chain->user = (struct chain_part){ .is_present = true, .ip = target };
	}
	set_callers(stacks, chain);
}

static bool machine_of(struct text architecture, uint64_t registers, enum unwind_machine *machine)
{
	bool is_x86_64 =
		architecture.size ? text_is(architecture, "x86_64") : registers == X86_64_REGISTERS;
	*machine = is_x86_64 ? UNWIND_X86_64 : UNWIND_AARCH64;
	return is_x86_64 || text_is(architecture, "aarch64") || text_is(architecture, "arm64") ||
	       text_is(architecture, "armv8l") ||
	       (!architecture.size && (registers & AARCH64_REGISTERS) == AARCH64_REGISTERS);
}

static bool find_mapping(void *context, uint64_t address, struct unwind_mapping *mapping)
{
	struct user_stacks *stacks = context;
	const struct thread *thread = stacks->thread;
	struct map *map = address_space_find(thread->space, address);
	if (!map && thread->former_space)
		map = address_space_find(thread->former_space, address);
	if (!map)
		return false;
	if (!map->usable_size)
		binaries_prepare_map(stacks->binaries, map, thread->pid, address);
	const struct file *file = stacks->binaries->description->files.list.items[map->frame_file];
	*mapping = (struct unwind_mapping){ map->start, map->end, map->offset, file->binary };
	return true;
}

static void unwind(struct user_stacks *stacks, const struct event *event,
		   const struct sample_fields *fields, struct call_chain *chain)
{
	const struct description *description = stacks->binaries->description;
	struct unwind_request request = { .register_mask = event->user_registers,
					  .registers = fields->registers,
					  .stack = fields->stack,
					  .find_mapping = find_mapping,
					  .context = stacks };
	if (fields->register_abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !machine_of(description->architecture, event->user_registers, &request.machine)) {
		stacks->unsupported_count++;
		return;
	}
	/* Some Android kernels fill the stack and then say that they filled none of it. */
	if (fields->stack_in_use || !description->is_simpleperf)
		request.stack.size = MIN(request.stack.size, fields->stack_in_use);
	if (!stacks->unwinder)
		stacks->unwinder = unwinder_create();
	struct unwind_result result = unwind_stack(stacks->unwinder, &request);
	stacks->stops[result.stop]++;
	if (result.stop == UNWIND_NO_BINARY && result.last_binary)
		stacks->missing_binary = result.last_binary;
	if (!result.count)
		return;
	if (!chain->user.is_present)
		chain->user = (struct chain_part){ .is_present = true, .ip = result.addresses[0] };
	stacks->callers.count = 0;
	for (size_t i = 1; i < result.count; i++)
		ARRAY_PUSH(stacks->callers, htole64(result.addresses[i]));
	set_callers(stacks, chain);
}

void user_stacks_rebuild(struct user_stacks *stacks, const struct event *event,
			 const struct sample_fields *fields, const struct thread *thread,
			 struct call_chain *chain)
{
	if (stacks->binaries->options->report_sample)
		return;
	stacks->thread = thread;
	if (fields->branches.size && (event->branch_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		take_branch_calls(stacks, fields, chain);
	else if (fields->registers.size && fields->stack.size && !chain->user.callers.count)
		unwind(stacks, event, fields, chain);
}

static void report_share(const struct user_stacks *stacks, uint64_t count, uint64_t total,
			 const char *cause)
{
	const struct binaries *binaries = stacks->binaries;
	double share = (double)count / (double)total;
	sink_fact(binaries->sink, "stacks cut", "%.1f%%: %s", 100 * share, cause);
	if (share >= WARNING_SHARE && !binaries->options->info)
		warning("%s: %.1f%% of stacks ended early: %s", binaries->description->input_name,
			100 * share, cause);
}

void user_stacks_report(const struct user_stacks *stacks)
{
	uint64_t total = stacks->unsupported_count;
	for (size_t stop = 0; stop < UNWIND_STOP_COUNT; stop++)
		total += stacks->stops[stop];
	if (!total)
		return;
	sink_fact(stacks->binaries->sink, "unwound", "%" PRIu64 " stacks, %.1f%% to their root",
		  total, 100 * (double)stacks->stops[UNWIND_COMPLETE] / (double)total);
	if (stacks->unsupported_count)
		report_share(stacks, stacks->unsupported_count, total,
			     "only x86-64 and aarch64 stacks can be unwound; let simpleperf unwind "
			     "them, or record with --call-graph fp");
	struct buffer cause = { 0 };
	for (enum unwind_stop stop = UNWIND_COMPLETE + 1; stop < UNWIND_STOP_COUNT; stop++) {
		if (!stacks->stops[stop])
			continue;
		cause.size = 0;
		buffer_add(&cause, text_of(unwind_stop_advice(stop)));
		if (stop == UNWIND_NO_BINARY && stacks->missing_binary)
			buffer_printf(&cause, " (such as %.*s)",
				      TEXT_ARG(binary_recorded_path(stacks->missing_binary)));
		report_share(stacks, stacks->stops[stop], total, buffer_string(&cause));
	}
	buffer_release(&cause);
}

void user_stacks_release(struct user_stacks *stacks)
{
	if (stacks->unwinder)
		unwinder_destroy(stacks->unwinder);
	free(stacks->callers.items);
}
