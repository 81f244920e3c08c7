#include "symbols/unwind/unwind.h"

#include <elf.h>

#include "symbols/elf/binary_files.h"
#include "symbols/unwind/expression.h"
#include "symbols/unwind/leb128.h"
#include "symbols/unwind/rules.h"
#include "symbols/unwind/tables.h"

/* Tells from the code whether a word on a stack can be the return address of a function. */

enum call_match {
	CALL_NONE,	/* no call precedes it */
	CALL_ELSEWHERE, /* of another function, which may have ended in a tail call */
	CALL_FITS,	/* of this function, of a stub, or through a pointer */
};

enum { LONGEST_CALL = 7 };

struct call {
	bool is_direct, is_indirect;
	uint64_t distance; /* from the return address to the target of a direct one */
};

static struct call x86_64_call(struct text code)
{
	enum {
		DIRECT = 0xe8,
		DIRECT_SIZE = 5,
		INDIRECT = 0xff,
		OPERATION_BITS = 0x38,
		CALL = 0x10
	};
	const uint8_t *end = (const uint8_t *)text_end(code);
	struct cursor operand = cursor_over(text_after(code, code.size - sizeof(uint32_t)));
	struct call call = { .is_direct = end[-DIRECT_SIZE] == DIRECT,
			     .distance = cursor_signed(&operand, 4) };
	for (int size = 2; size <= LONGEST_CALL && !call.is_direct; size++)
		call.is_indirect |=
			end[-size] == INDIRECT && (end[1 - size] & OPERATION_BITS) == CALL;
	return call;
}

static struct call aarch64_call(struct text code)
{
	enum { SIGN = 1 << 25 };
	struct cursor in = cursor_over(text_after(code, code.size - sizeof(uint32_t)));
	uint32_t word = cursor_u32(&in);
	uint64_t words = ((uint64_t)(word & (2 * SIGN - 1)) ^ SIGN) - SIGN;
	return (struct call){ .is_direct = word >> 26 == 0x25, /* bl */
			      .is_indirect =
				      (word & 0xfeff0000) == 0xd63f0000, /* blr, also signed */
			      .distance = 4 * words - 4 };
}

static bool elf_address(const struct unwind_mapping *mapping, uint64_t address, uint64_t *in_file)
{
	return binary_address_of_offset(mapping->file->binary,
					address - mapping->start + mapping->offset, in_file);
}

/* `address` lies in the function, within `callee`; `return_address` lies in `caller`. */
static enum call_match match_call(const struct unwind_mapping *caller, uint64_t return_address,
				  const struct unwind_mapping *callee, uint64_t address)
{
	struct text code = caller->file->code;
	uint64_t end = return_address - caller->start + caller->offset;
	if (end < LONGEST_CALL || end > code.size)
		return CALL_NONE;
	code.size = (size_t)end;
	struct call call =
		caller->file->elf_machine == EM_AARCH64 ? aarch64_call(code) : x86_64_call(code);
	if (!call.is_direct)
		return call.is_indirect ? CALL_FITS : CALL_NONE;
	uint64_t target = return_address + call.distance, in_file;
	struct function_entry function;
	if (elf_address(caller, target, &in_file) &&
	    elf_file_is_stub(caller->file->binary->any, in_file))
		return CALL_FITS;
	return elf_address(callee, address, &in_file) &&
			       find_function_entry(callee->file, in_file, &function) &&
			       target == address - (in_file - function.start)
		       ? CALL_FITS
		       : CALL_ELSEWHERE;
}

struct unwinder {
	struct rule_cache rules;
	uint64_t addresses[UNWIND_MAX_DEPTH];
};

/* One stack, at the frame reached so far. */
struct walk {
	const struct unwind_request *request;
	const struct cfi_machine *machine;
	struct rule_cache *rules;
	struct saved_stack stack;
	struct registers registers;
	uint64_t address; /* the pc, stepped back if it is a return address */
	struct unwind_mapping mapping, former_mapping; /* the last two found */
	bool used_frame_pointer;		       /* to get here */
	enum unwind_stop stop;
	size_t loaded; /* bytes of the stack that are on their way to the cache */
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

static bool mapping_has(const struct unwind_mapping *mapping, uint64_t address)
{
	return address >= mapping->start && address < mapping->end;
}

static bool change_mapping(struct walk *walk, uint64_t address)
{
	struct unwind_mapping mapping = walk->former_mapping;
	if (!mapping_has(&mapping, address) &&
	    !walk->request->find_mapping(walk->request->context, address, &mapping))
		return false;
	walk->former_mapping = walk->mapping;
	walk->mapping = mapping;
	return true;
}

static inline bool enter_mapping(struct walk *walk, uint64_t address)
{
	return mapping_has(&walk->mapping, address) || change_mapping(walk, address);
}

/*
 * Pointer authentication signs a return address in the bits above the address space, whose size
 * a recording does not give.
 */
static inline bool enter_caller(struct walk *walk, uint64_t pc, uint64_t step)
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

/* `frame_address` is NULL for its own formula. */
static inline enum unwind_stop evaluate(const struct walk *walk, const struct formula *formula,
					const uint64_t *frame_address, uint64_t *value)
{
	if (formula->expression) {
		struct expression_scope scope = { &walk->registers, &walk->stack, frame_address };
		return expression_evaluate(
			(struct text){ formula->expression, formula->expression_size }, &scope,
			value);
	}
	if (frame_address && formula->base == BASE_FRAME_ADDRESS) {
		*value = *frame_address + formula->offset;
		return UNWIND_COMPLETE;
	}
	*value = walk->registers.values[formula->base] + formula->offset;
	return register_is_known(&walk->registers, formula->base) ? UNWIND_COMPLETE
								  : UNWIND_NO_REGISTERS;
}

/*
 * An aarch64 frame record may lie anywhere in its frame, so following one loses the stack pointer.
 * But the frame pointer points at this frame's own record, and the rules say where that is.
 */
static bool frame_address_from_record(const struct walk *walk, const struct frame_rule *rule,
				      uint64_t *frame_address)
{
	for (size_t i = 0; i < rule->register_count; i++) {
		const struct formula *saved = &rule->registers[i];
		if (saved->number == AARCH64_FRAME_POINTER && saved->kind == FORMULA_SLOT &&
		    !saved->expression) {
			*frame_address =
				walk->registers.values[AARCH64_FRAME_POINTER] - saved->offset;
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
	walk->stop = evaluate(walk, &rule->frame_address, NULL, frame_address);
	return walk->stop == UNWIND_COMPLETE;
}

static inline void load_register(struct walk *walk, unsigned number, uint64_t slot)
{
	/* In an epilogue the rules still name slots that were popped, and so not saved. */
	uint64_t value;
	if (stack_read(&walk->stack, slot, &value))
		register_set(&walk->registers, number, value);
	else if (slot >= walk->stack.address || number == walk->machine->pc)
		register_forget(&walk->registers, number);
}

static void restore_any_registers(struct walk *walk, const struct frame_rule *rule,
				  uint64_t frame_address)
{
	uint64_t values[RESTORED_REGISTER_COUNT];
	bool is_known[RESTORED_REGISTER_COUNT];
	size_t count = rule->register_count;
	for (size_t i = 0; i < count; i++)
		is_known[i] = evaluate(walk, &rule->registers[i], &frame_address, &values[i]) ==
			      UNWIND_COMPLETE;
	register_set(&walk->registers, walk->machine->stack_pointer, frame_address);
	for (size_t i = 0; i < count; i++) {
		unsigned number = rule->registers[i].number;
		if (!is_known[i])
			register_forget(&walk->registers, number);
		else if (rule->registers[i].kind == FORMULA_VALUE)
			register_set(&walk->registers, number, values[i]);
		else
			load_register(walk, number, values[i]);
	}
}

/* Makes the registers the caller's. Rules that read no register take the fast path. */
static inline void restore_registers(struct walk *walk, const struct frame_rule *rule,
				     uint64_t frame_address)
{
	if (!rule->only_saves) {
		restore_any_registers(walk, rule, frame_address);
		return;
	}
	register_set(&walk->registers, walk->machine->stack_pointer, frame_address);
	for (size_t i = 0; i < rule->register_count; i++)
		load_register(walk, rule->registers[i].number,
			      frame_address + rule->registers[i].offset);
}

static bool step_by_rule(struct walk *walk, const struct frame_rule *rule)
{
	const struct cfi_machine *machine = walk->machine;
	const uint64_t *values = walk->registers.values;
	uint64_t stack_pointer = values[machine->stack_pointer], frame_address;
	if (!find_frame_address(walk, rule, &frame_address))
		return false;
	restore_registers(walk, rule, frame_address);
	if (!register_is_known(&walk->registers, rule->return_address))
		return stop(walk, UNWIND_STACK_ENDED);

	uint64_t pc = values[rule->return_address];
	if (!pc)
		return stop(walk, UNWIND_COMPLETE);
	bool is_signal = rule->kind == FRAME_SIGNAL;
	uint64_t address = walk->address;
	walk->used_frame_pointer = false;
	if ((frame_address < stack_pointer && !is_signal) ||
	    !enter_caller(walk, pc, is_signal ? 0 : machine->call_step) ||
	    (walk->address == address && values[machine->stack_pointer] == stack_pointer))
		return stop(walk, UNWIND_BAD_ADDRESS);
	return true;
}

/* On both machines the frame pointer points at the caller's, followed by the return address. */
static bool step_by_frame_pointer(struct walk *walk, enum unwind_stop otherwise)
{
	enum { PLAUSIBLE_FRAME_BYTES = 1 << 16 };
	const struct cfi_machine *machine = walk->machine;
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

/* The stack comes from main memory, and each frame's place depends on what the last one held. */
static inline void load_stack_ahead(struct walk *walk)
{
	enum { DISTANCE = 2048 };
	uint64_t height =
		walk->registers.values[walk->machine->stack_pointer] - walk->stack.address;
	if (height >= walk->stack.bytes.size)
		return;
	size_t end = MIN((size_t)height + DISTANCE, walk->stack.bytes.size);
	for (walk->loaded = MAX(walk->loaded, (size_t)height); walk->loaded < end;
	     walk->loaded += CACHE_LINE)
		prefetch(walk->stack.bytes.at + walk->loaded);
}

/* At the walk's address, whose mapping it has entered. NULL without a file of its machine. */
static inline const struct frame_rule *find_rule(struct walk *walk)
{
	const struct unwind_mapping *mapping = &walk->mapping;
	if (mapping->file->elf_machine != walk->machine->elf_machine)
		return NULL;
	return rule_cache_find(walk->rules, walk->machine, mapping->file,
			       walk->address - mapping->start + mapping->offset);
}

static bool lacks_binary(const struct unwind_file *file)
{
	return file->binary && !file->code.size;
}

static bool step(struct walk *walk)
{
	load_stack_ahead(walk);
	if (!enter_mapping(walk, walk->address))
		return step_by_frame_pointer(walk, UNWIND_BAD_ADDRESS);
	const struct frame_rule *rule = find_rule(walk);
	if (!rule || rule->kind == FRAME_UNDESCRIBED)
		return step_by_frame_pointer(
			walk, lacks_binary(walk->mapping.file) ? UNWIND_NO_BINARY : UNWIND_NO_RULE);
	if (rule->kind == FRAME_OUTERMOST)
		return stop(walk, UNWIND_COMPLETE);
	return step_by_rule(walk, rule);
}

/* Whether the stack unwinds to its root, or to the end of what was saved, from a likely caller. */
static bool fits_frame_pointer(const struct walk *walk, uint64_t frame_pointer,
			       enum call_match least)
{
	struct walk trial = *walk;
	register_set(&trial.registers, walk->machine->frame_pointer, frame_pointer);
	if (!step(&trial) || match_call(&trial.mapping, trial.registers.values[walk->machine->pc],
					&walk->mapping, walk->address) < least)
		return false;
	size_t depth = 1;
	while (depth < UNWIND_MAX_DEPTH && step(&trial))
		depth++;
	return trial.stop == UNWIND_COMPLETE || (trial.stop == UNWIND_STACK_ENDED && depth > 2);
}

/* A frame's locals may hold return addresses of calls that are over, so the call must fit too. */
static bool guess_frame_pointer(struct walk *walk)
{
	const struct cfi_machine *machine = walk->machine;
	if (!walk->request->may_guess || walk->stop != UNWIND_NO_REGISTERS ||
	    register_is_known(&walk->registers, machine->frame_pointer))
		return false;
	uint64_t first = round_up(walk->registers.values[machine->stack_pointer], 16);
	for (enum call_match least = CALL_FITS; least > CALL_NONE; least--)
		for (uint64_t at = first; at - walk->stack.address < walk->stack.bytes.size;
		     at += 16)
			if (fits_frame_pointer(walk, at, least)) {
				register_set(&walk->registers, machine->frame_pointer, at);
				return true;
			}
	return false;
}

static struct walk start_walk(struct unwinder *unwinder, const struct unwind_request *request)
{
	return (struct walk){
		.request = request,
		.machine = machine_of(request->machine),
		.rules = &unwinder->rules,
		.registers = registers_from_sample(request),
	};
}

static bool has_rule_for(const struct frame_rule *rule, unsigned number)
{
	for (size_t i = 0; i < rule->register_count; i++)
		if (rule->registers[i].number == number)
			return true;
	return false;
}

enum link_register unwind_link_register(struct unwinder *unwinder,
					const struct unwind_request *request, uint64_t pc,
					uint64_t *return_address)
{
	struct walk walk = start_walk(unwinder, request);
	walk.address = pc;
	if (!register_is_known(&walk.registers, AARCH64_LINK_REGISTER) || !enter_mapping(&walk, pc))
		return LINK_IS_NOT_CALLER;
	const struct frame_rule *rule = find_rule(&walk);
	if (!rule || rule->kind == FRAME_UNDESCRIBED)
		return lacks_binary(walk.mapping.file) ? LINK_LACKS_BINARY : LINK_IS_NOT_CALLER;
	if (rule->kind != FRAME_CALLED || rule->return_address != AARCH64_LINK_REGISTER ||
	    has_rule_for(rule, AARCH64_LINK_REGISTER) ||
	    !enter_caller(&walk, walk.registers.values[AARCH64_LINK_REGISTER],
			  walk.machine->call_step))
		return LINK_IS_NOT_CALLER;
	*return_address = walk.registers.values[AARCH64_PC];
	return LINK_IS_CALLER;
}

struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_request *request)
{
	struct walk walk = start_walk(unwinder, request);
	struct unwind_result result = { .addresses = unwinder->addresses,
					.stop = UNWIND_NO_REGISTERS };
	if (!register_is_known(&walk.registers, walk.machine->pc) ||
	    !register_is_known(&walk.registers, walk.machine->stack_pointer))
		return result;
	walk.address = walk.registers.values[walk.machine->pc];
	walk.stack = (struct saved_stack){ walk.registers.values[walk.machine->stack_pointer],
					   request->stack };

	for (;;) {
		do
			unwinder->addresses[result.count++] = walk.address;
		while (result.count < UNWIND_MAX_DEPTH ? step(&walk)
						       : stop(&walk, UNWIND_TOO_DEEP));
		if (!guess_frame_pointer(&walk) || !step(&walk))
			break;
		result.is_guessed = true;
	}
	result.stop = walk.stop;
	if (mapping_has(&walk.mapping, unwinder->addresses[result.count - 1]))
		result.last_binary = walk.mapping.file->binary;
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
