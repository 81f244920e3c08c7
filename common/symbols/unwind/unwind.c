#include "symbols/unwind/unwind.h"

#include <elf.h>

#include "symbols/unwind/rules.h"

struct unwinder {
	struct rule_cache rules;
	uint64_t addresses[UNWIND_MAX_DEPTH];
};

/* One stack, at the frame reached so far. */
struct walk {
	const struct unwind_request *request;
	const struct machine *machine;
	struct rule_cache *rules;
	struct saved_stack stack;
	struct registers registers;
	uint64_t address;	       /* the pc, stepped back if it is a return address */
	struct unwind_mapping mapping; /* the last one found */
	bool used_frame_pointer;       /* to get here */
	enum unwind_stop stop;
};

struct unwinder *unwinder_create(void)
{
	return NEW(struct unwinder);
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (unwinder)
		rule_cache_release(&unwinder->rules);
	free(unwinder);
}

static bool stop(struct walk *walk, enum unwind_stop reason)
{
	walk->stop = reason;
	return false;
}

static bool is_in_mapping(const struct walk *walk, uint64_t address)
{
	return address >= walk->mapping.start && address < walk->mapping.end;
}

static bool enter_mapping(struct walk *walk, uint64_t address)
{
	struct unwind_mapping mapping;
	if (is_in_mapping(walk, address))
		return true;
	if (!walk->request->find_mapping(walk->request->context, address, &mapping))
		return false;
	walk->mapping = mapping;
	return true;
}

/*
 * Pointer authentication signs a return address in the bits above the address space, whose size
 * a recording does not give.
 */
static bool enter_caller(struct walk *walk, uint64_t pc, uint64_t step)
{
	static const uint8_t address_bits[] = { 64, 48, 47, 42, 39 };
	size_t attempts = walk->machine->elf_machine == EM_AARCH64 ? COUNT_OF(address_bits) : 1;
	for (size_t i = 0; i < attempts; i++) {
		uint64_t stripped = pc & UINT64_MAX >> (64 - address_bits[i]);
		if (enter_mapping(walk, stripped - step)) {
			register_set(&walk->registers, walk->machine->pc, stripped);
			walk->address = stripped - step;
			return true;
		}
	}
	return false;
}

static inline enum unwind_stop evaluate(const struct walk *walk, const struct formula *formula,
					uint64_t frame_address, uint64_t *value)
{
	if (formula->operation_count) {
		struct expression_scope scope = { &walk->registers, &walk->stack, frame_address };
		return expression_evaluate(walk->rules->operations.items + formula->first_operation,
					   formula->operation_count, &scope, value);
	}
	if (formula->base == BASE_FRAME_ADDRESS) {
		*value = frame_address + formula->offset;
		return UNWIND_COMPLETE;
	}
	*value = walk->registers.values[formula->base] + formula->offset;
	return register_is_known(&walk->registers, formula->base) ? UNWIND_COMPLETE
								  : UNWIND_NO_REGISTERS;
}

static const struct register_rule *register_rule_at(const struct walk *walk,
						    const struct frame_rule *rule, size_t index)
{
	return &walk->rules->registers.items[rule->first_register + index];
}

/*
 * An aarch64 frame record may lie anywhere in its frame, so following one loses the stack pointer.
 * But the frame pointer points at this frame's own record, and the rules say where that is.
 */
static bool frame_address_from_record(const struct walk *walk, const struct frame_rule *rule,
				      uint64_t *frame_address)
{
	for (size_t i = 0; i < rule->register_count; i++) {
		const struct register_rule *saved = register_rule_at(walk, rule, i);
		if (saved->number == AARCH64_FRAME_POINTER && !saved->is_value &&
		    saved->formula.base == BASE_FRAME_ADDRESS) {
			*frame_address = walk->registers.values[AARCH64_FRAME_POINTER] -
					 saved->formula.offset;
			return true;
		}
	}
	return false;
}

static bool find_frame_address(struct walk *walk, const struct frame_rule *rule,
			       uint64_t *frame_address)
{
	if (walk->used_frame_pointer && walk->machine->elf_machine == EM_AARCH64)
		return frame_address_from_record(walk, rule, frame_address) ||
		       stop(walk, UNWIND_NO_REGISTERS);
	walk->stop = evaluate(walk, &rule->frame_address, 0, frame_address);
	return walk->stop == UNWIND_COMPLETE;
}

static void restore_register(const struct walk *walk, const struct register_rule *rule,
			     uint64_t frame_address, struct registers *caller)
{
	uint64_t value;
	bool is_known = evaluate(walk, &rule->formula, frame_address, &value) == UNWIND_COMPLETE;
	/* In an epilogue the rules still name slots that were popped, and so not saved. */
	if (is_known && !rule->is_value && value < walk->stack.address &&
	    rule->number != walk->machine->pc)
		return;
	if (is_known && (rule->is_value || stack_read(&walk->stack, value, &value)))
		register_set(caller, rule->number, value);
	else
		register_forget(caller, rule->number);
}

static bool step_by_rule(struct walk *walk, const struct frame_rule *rule)
{
	const struct machine *machine = walk->machine;
	uint64_t frame_address;
	if (!find_frame_address(walk, rule, &frame_address))
		return false;
	struct registers caller = walk->registers;
	register_set(&caller, machine->stack_pointer, frame_address);
	for (size_t i = 0; i < rule->register_count; i++)
		restore_register(walk, register_rule_at(walk, rule, i), frame_address, &caller);
	if (!register_is_known(&caller, rule->return_address))
		return stop(walk, UNWIND_STACK_ENDED);

	uint64_t pc = caller.values[rule->return_address];
	if (!pc)
		return stop(walk, UNWIND_COMPLETE);
	bool is_signal = rule->kind == FRAME_SIGNAL;
	uint64_t stack_pointer = walk->registers.values[machine->stack_pointer];
	uint64_t address = walk->address;
	walk->registers = caller;
	walk->used_frame_pointer = false;
	if ((frame_address < stack_pointer && !is_signal) ||
	    !enter_caller(walk, pc, is_signal ? 0 : machine->call_step) ||
	    (walk->address == address && caller.values[machine->stack_pointer] == stack_pointer))
		return stop(walk, UNWIND_BAD_ADDRESS);
	return true;
}

/* On both machines the frame pointer points at the caller's, followed by the return address. */
static bool step_by_frame_pointer(struct walk *walk, enum unwind_stop otherwise)
{
	enum { PLAUSIBLE_FRAME_BYTES = 1 << 16 };
	const struct machine *machine = walk->machine;
	uint64_t record = walk->registers.values[machine->frame_pointer];
	uint64_t height = record - walk->registers.values[machine->stack_pointer];
	if (!register_is_known(&walk->registers, machine->frame_pointer))
		return stop(walk, otherwise);
	if (record % 8 || height > PLAUSIBLE_FRAME_BYTES)
		return stop(walk, otherwise);

	uint64_t next_record;
	uint64_t pc;
	if (!stack_read(&walk->stack, record, &next_record) ||
	    !stack_read(&walk->stack, record + 8, &pc))
		return stop(walk, walk->used_frame_pointer ? UNWIND_STACK_ENDED : otherwise);
	if (!enter_caller(walk, pc, machine->call_step))
		return stop(walk, otherwise);
	walk->registers.known = UINT64_C(1) << machine->pc;
	register_set(&walk->registers, machine->frame_pointer, next_record);
	register_set(&walk->registers, machine->stack_pointer, record + 16);
	walk->used_frame_pointer = true;
	return true;
}

static bool step(struct walk *walk)
{
	if (!enter_mapping(walk, walk->address))
		return step_by_frame_pointer(walk, UNWIND_BAD_ADDRESS);
	struct binary *binary = walk->mapping.binary;
	if (!binary || !binary_is_found(binary))
		return step_by_frame_pointer(walk, binary ? UNWIND_NO_BINARY : UNWIND_NO_RULE);

	uint64_t offset = walk->address - walk->mapping.start + walk->mapping.offset;
	const struct frame_rule *rule = rule_cache_find(walk->rules, walk->machine, binary, offset);
	if (rule->kind == FRAME_OUTERMOST)
		return stop(walk, UNWIND_COMPLETE);
	if (rule->kind == FRAME_UNDESCRIBED)
		return step_by_frame_pointer(walk, binary_is_debug_only(binary) ? UNWIND_NO_BINARY
										: UNWIND_NO_RULE);
	return step_by_rule(walk, rule);
}

struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_request *request)
{
	struct walk walk = {
		.request = request,
		.machine = machine_of(request->machine),
		.rules = &unwinder->rules,
		.registers = registers_from_sample(request),
	};
	struct unwind_result result = { .addresses = unwinder->addresses,
					.stop = UNWIND_NO_REGISTERS };
	if (!register_is_known(&walk.registers, walk.machine->pc) ||
	    !register_is_known(&walk.registers, walk.machine->stack_pointer))
		return result;
	walk.address = walk.registers.values[walk.machine->pc];
	walk.stack = (struct saved_stack){ walk.registers.values[walk.machine->stack_pointer],
					   request->stack };

	do
		unwinder->addresses[result.count++] = walk.address;
	while (result.count < UNWIND_MAX_DEPTH ? step(&walk) : stop(&walk, UNWIND_TOO_DEEP));
	result.stop = walk.stop;
	if (is_in_mapping(&walk, unwinder->addresses[result.count - 1]))
		result.last_binary = walk.mapping.binary;
	return result;
}

const char *unwind_stop_advice(enum unwind_stop reason)
{
	static const char *const advice[UNWIND_STOP_COUNT] = {
		[UNWIND_COMPLETE] = "the stack is complete",
		[UNWIND_STACK_ENDED] =
			"the saved stack ran out; record with --call-graph dwarf,65528",
		[UNWIND_NO_BINARY] = "a binary was not found; pass it with --symdir or --symfs",
		[UNWIND_NO_RULE] = "code has neither unwind tables nor frame pointers; build it "
				   "with -fasynchronous-unwind-tables",
		[UNWIND_BAD_ADDRESS] = "a return address was not in any code; the unwind tables "
				       "are wrong or the stack was being switched",
		[UNWIND_NO_REGISTERS] = "a register that the unwind tables need was not saved",
		[UNWIND_TOO_DEEP] = "the stack is deeper than 8192 frames",
	};
	return advice[reason];
}
