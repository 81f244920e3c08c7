#include "input/perf/stacks/user_stack.h"

/* The registers that perf asks for, by which a recording without features tells its machine. */
#define X86_64_REGISTERS UINT64_C(0xff0fff)
#define AARCH64_REGISTERS UINT64_C(0x1ffffffff)
#define AARCH64_LINK_REGISTER_ALONE (UINT64_C(1) << 30)

/* A smaller share of stacks is told only by --info. */
#define WARNING_SHARE 0.01

static void set_callers(struct user_stacks *stacks, struct call_chain *chain)
{
	chain->user.callers =
		(struct words){ (const char *)stacks->callers.items, stacks->callers.count };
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
	chain->user_is_stepped = true;
}

static bool machine_of(struct text architecture, uint64_t registers, enum unwind_machine *machine)
{
	bool is_x86_64 =
		architecture.size ? text_is(architecture, "x86_64") : registers == X86_64_REGISTERS;
	*machine = is_x86_64 ? UNWIND_X86_64 : UNWIND_AARCH64;
	return is_x86_64 || text_is(architecture, "aarch64") || text_is(architecture, "arm64") ||
	       text_is(architecture, "armv8l") ||
	       (!architecture.size && ((registers & AARCH64_REGISTERS) == AARCH64_REGISTERS ||
				       registers == AARCH64_LINK_REGISTER_ALONE));
}

/* False while the map's file is not open. */
static bool take_mapping(const struct user_stacks *stacks, const struct map *map,
			 struct unwind_mapping *mapping)
{
	*mapping = (struct unwind_mapping){ map->start, map->end, map->offset,
					    atomic_load_explicit(&stacks->files.items[map->file],
								 memory_order_acquire) };
	return mapping->file;
}

static void open_file_of(struct user_stacks *stacks, struct map *map, uint64_t address)
{
	if (!map->usable_size)
		binaries_prepare_map(stacks->binaries, map, stacks->thread->pid, address);
	const struct file *file = stacks->binaries->description->files.list.items[map->frame_file];
	atomic_store_explicit(&stacks->files.items[map->file], unwind_file_open(file->binary),
			      memory_order_release);
	stacks->opened_count++;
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
	ARRAY_EXTEND(stacks->files, (size_t)map->file + 1);
	while (!take_mapping(stacks, map, mapping))
		open_file_of(stacks, map, address);
	return true;
}

struct early_search {
	const struct user_stacks *stacks;
	const struct address_space *space;
	bool needs_opening;
};

static bool find_open_mapping(void *context, uint64_t address, struct unwind_mapping *mapping)
{
	struct early_search *search = context;
	const struct map *map = address_space_find(search->space, address);
	search->needs_opening |= map && !take_mapping(search->stacks, map, mapping);
	return map && !search->needs_opening;
}

struct unwinder *user_stacks_unwinder(struct user_stacks *stacks)
{
	if (!stacks->unwinder)
		stacks->unwinder = unwinder_create();
	return stacks->unwinder;
}

void user_stacks_make_room(struct user_stacks *stacks)
{
	ARRAY_EXTEND(stacks->files, stacks->binaries->description->files.list.count);
}

/* All but where to find mappings. False for a machine that is not supported. */
static bool make_request(const struct description *description, const struct event *event,
			 const struct sample_fields *fields, struct unwind_request *request)
{
	*request = (struct unwind_request){ .register_mask = event->user_registers,
					    .registers = fields->registers,
					    .stack = fields->stack };
	/* Some Android kernels fill the stack and then say that they filled none of it. */
	if (fields->stack_in_use || !description->is_simpleperf)
		request->stack.size = MIN(request->stack.size, fields->stack_in_use);
	return fields->register_abi == PERF_SAMPLE_REGS_ABI_64 &&
	       machine_of(description->architecture, event->user_registers, &request->machine);
}

static bool needs_unwinding(const struct sample_fields *fields, const struct call_chain *chain)
{
	return fields->registers.size && fields->stack.size && !chain->user.callers.count;
}

void user_stacks_unwind_early(const struct user_stacks *stacks, struct unwinder *unwinder,
			      const struct event *event, const struct record *record,
			      struct early_stack *stack)
{
	const struct description *description = stacks->binaries->description;
	struct sample_fields fields;
	struct call_chain chain;
	struct unwind_request request;
	if (!parse_sample(event, record, &fields))
		return;
	call_chain_of(&fields, description->is_simpleperf, &chain);
	if (!needs_unwinding(&fields, &chain) ||
	    !make_request(description, event, &fields, &request))
		return;
	struct early_search search = { stacks, stack->space, false };
	request.find_mapping = find_open_mapping;
	request.context = &search;
	struct unwind_result result = unwind_stack(unwinder, &request);
	stack->is_ready = !search.needs_opening;
	if (stack->is_ready)
		stack->result = result;
}

static bool has_early_stack(const struct user_stacks *stacks)
{
	return stacks->early && stacks->early->is_ready &&
	       stacks->early->space == stacks->thread->space && !stacks->thread->former_space;
}

static void unwind(struct user_stacks *stacks, const struct unwind_request *request,
		   struct call_chain *chain)
{
	struct unwind_result result = has_early_stack(stacks)
					      ? stacks->early->result
					      : unwind_stack(user_stacks_unwinder(stacks), request);
	stacks->stops[result.stop]++;
	if (result.stop == UNWIND_NO_BINARY && result.last_binary)
		stacks->missing_binary = result.last_binary;
	if (!result.count)
		return;
	if (!chain->user.is_present)
		chain->user = (struct chain_part){ .is_present = true, .ip = result.addresses[0] };
	ARRAY_RESERVE(stacks->callers, result.count);
	stacks->callers.count = result.count - 1;
	for (size_t i = 1; i < result.count; i++)
		stacks->callers.items[i - 1] = htole64(result.addresses[i]);
	set_callers(stacks, chain);
	chain->user_is_stepped = true;
}

/*
 * The kernel follows aarch64's frame records, which skip the caller of a function that has made
 * none. As in perf, a caller that is there already is not added: unwind tables that describe a
 * prologue only at its end would double it.
 */
static void add_leaf_caller(struct user_stacks *stacks, const struct unwind_request *request,
			    struct call_chain *chain)
{
	struct words callers = chain->user.callers;
	uint64_t caller;
	enum link_register link = unwind_link_register(user_stacks_unwinder(stacks), request,
						       chain->user.ip, &caller);
	stacks->link_register_count++;
	stacks->unsure_leaf_count += link == LINK_LACKS_BINARY;
	if (link != LINK_IS_CALLER || (callers.count && word_at(callers, 0) == caller))
		return;
	stacks->callers.count = 0;
	ARRAY_PUSH(stacks->callers, htole64(caller));
	for (size_t i = 0; i < callers.count; i++)
		ARRAY_PUSH(stacks->callers, htole64(word_at(callers, i)));
	set_callers(stacks, chain);
}

static bool has_walked_stack(const struct event *event, const struct call_chain *chain)
{
	return (event->sample_type & PERF_SAMPLE_CALLCHAIN) && chain->user.is_present &&
	       !chain->user_is_stepped && !event_has(event, ATTR_EXCLUDE_USER_CALLCHAIN);
}

void user_stacks_rebuild(struct user_stacks *stacks, const struct event *event,
			 const struct sample_fields *fields, const struct thread *thread,
			 struct call_chain *chain)
{
	if (stacks->binaries->options->quirks.skips_unwinding)
		return;
	if (fields->branches.size && (event->branch_type & PERF_SAMPLE_BRANCH_CALL_STACK)) {
		take_branch_calls(stacks, fields, chain);
		return;
	}
	struct unwind_request request;
	bool is_supported = make_request(stacks->binaries->description, event, fields, &request);
	request.find_mapping = find_mapping;
	request.context = stacks;
	stacks->thread = thread;
	if (needs_unwinding(fields, chain) && is_supported)
		unwind(stacks, &request, chain);
	else if (needs_unwinding(fields, chain))
		stacks->unsupported_count++;
	else if (is_supported && request.machine == UNWIND_AARCH64 &&
		 has_walked_stack(event, chain))
		add_leaf_caller(stacks, &request, chain);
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

static void report_unsure_leaves(const struct user_stacks *stacks)
{
	const struct binaries *binaries = stacks->binaries;
	const char *cause = "may lack the caller of their innermost user function, whose binary "
			    "was not found; pass it with --symdir or --symfs";
	double share = (double)stacks->unsure_leaf_count / (double)stacks->link_register_count;
	sink_fact(binaries->sink, "stacks in doubt", "%.1f%% %s", 100 * share, cause);
	if (share >= WARNING_SHARE && !binaries->options->info)
		warning("%s: %.1f%% of stacks %s", binaries->description->input_name, 100 * share,
			cause);
}

void user_stacks_report(const struct user_stacks *stacks)
{
	if (stacks->unsure_leaf_count)
		report_unsure_leaves(stacks);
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
	unwinder_destroy(stacks->unwinder);
	for (size_t i = 0; i < stacks->files.count; i++)
		unwind_file_close(stacks->files.items[i]);
	free(stacks->files.items);
	free(stacks->callers.items);
}
