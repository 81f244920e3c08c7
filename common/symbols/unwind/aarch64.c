#include "symbols/unwind/aarch64.h"

#include "base/cursor.h"

enum { FP = AARCH64_FRAME_POINTER, LR = AARCH64_LINK_REGISTER, SP = AARCH64_STACK_POINTER };
enum { WORD = 4, LONGEST_PROLOGUE = 64 * WORD, LONGEST_STUB = 8 * WORD, MOST_STEPS = 256 };

/* A register's value when a run of instructions began, plus an offset. */
struct origin {
	uint8_t base; /* NO_REGISTER when it is not known */
	int64_t offset;
};

struct pointers {
	struct origin stack, frame;
};

static const struct pointers unchanged = { { SP, 0 }, { FP, 0 } };

/* Outside the file it is 0, which is no instruction. */
static uint32_t instruction_at(struct text code, uint64_t offset)
{
	if (offset > code.size)
		return 0;
	struct cursor in = cursor_over(text_after(code, (size_t)offset));
	return cursor_u32(&in);
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
	int64_t sign = INT64_C(1) << (width - 1);
	return ((word >> lowest & (2 * sign - 1)) ^ sign) - sign;
}

enum flow { GOES_ON, MAY_BRANCH, JUMPS, JUMPS_BY_REGISTER, RETURNS, CALLS_OR_TRAPS };

static enum flow flow_of(uint32_t word)
{
	if (word >> 26 == 0x05) /* b */
		return JUMPS;
	if (word >> 24 == 0x54 || (word >> 26 & 0x1f) == 0x0d) /* b.cond; cbz, tbz */
		return MAY_BRANCH;
	if (word >> 16 == 0xd65f) /* ret, also signed */
		return RETURNS;
	if ((word >> 16 & 0xfeff) == 0xd61f) /* br, also signed */
		return JUMPS_BY_REGISTER;
	if (word >> 26 == 0x25 || word >> 25 == 0x6b || word >> 21 == 0x6a1 || word >> 16 == 0)
		return CALLS_OR_TRAPS; /* bl, blr, brk, udf */
	return GOES_ON;
}

/* What a load or store adds to its base register. */
static int64_t written_back(uint32_t word)
{
	if ((word & 0x3a800000) == 0x28800000) { /* ldp, stp */
		unsigned size = word >> 30, is_vector = word >> 26 & 1;
		return signed_field(word, 15, 7) * (4 << (is_vector ? size : size / 2));
	}
	return (word & 0x3b200400) == 0x38000400 ? signed_field(word, 12, 9) : 0; /* ldr, str */
}

/* add and sub of a register, and, orr and eor of a constant, addvl and addpl. */
static bool computes_stack_pointer(uint32_t word)
{
	return (word & 31) == SP &&
	       ((word & 0xbfe00000) == 0x8b200000 || (word & 0xffa0f800) == 0x04205000 ||
		((word & 0x9f800000) == 0x92000000 && word >> 29 != 7));
}

static void execute(struct pointers *pointers, uint32_t word)
{
	unsigned target = word & 31, source = word >> 5 & 31;
	if ((word & 0xbf800000) == 0x91000000) { /* add and sub of a constant, and mov */
		int64_t amount = (word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);
		struct origin value = source == SP   ? pointers->stack
				      : source == FP ? pointers->frame
						     : (struct origin){ NO_REGISTER, 0 };
		value.offset += word >> 30 & 1 ? -amount : amount;
		if (target == SP)
			pointers->stack = value;
		else if (target == FP)
			pointers->frame = value;
	} else if (computes_stack_pointer(word)) {
		pointers->stack.base = NO_REGISTER;
	} else if (source == SP) {
		pointers->stack.offset += written_back(word);
	}
}

/* Runs what precedes `offset` since the last branch, or else the last `most` bytes. */
static struct pointers run_up_to(struct text code, uint64_t offset, uint64_t most)
{
	uint64_t at = offset;
	while (offset - at + WORD <= most && flow_of(instruction_at(code, at - WORD)) == GOES_ON)
		at -= WORD;
	struct pointers pointers = unchanged;
	for (; at != offset; at += WORD)
		execute(&pointers, instruction_at(code, at));
	return pointers;
}

uint64_t aarch64_stub_depth(struct text code, uint64_t offset)
{
	struct origin stack = run_up_to(code, offset, LONGEST_STUB).stack;
	return stack.base == SP && stack.offset < 0 ? (uint64_t)-stack.offset : 0;
}

static void set_frame_address(struct frame_state *state, uint8_t base, int64_t offset)
{
	state->frame_address =
		(struct formula){ .offset = (uint64_t)offset, .base = base, .kind = FORMULA_VALUE };
}

/* The link register lasts through a prologue. A new frame pointer points at the former one. */
static void correct_prologue(struct frame_state *state, struct pointers done)
{
	if (done.frame.base == SP) {
		set_frame_address(state, FP, -done.frame.offset);
		state->registers[FP] = (struct formula){ .offset = (uint64_t)done.frame.offset,
							 .base = BASE_FRAME_ADDRESS,
							 .kind = FORMULA_SLOT,
							 .number = FP };
	} else if (done.stack.base == SP && done.stack.offset < 0) {
		set_frame_address(state, SP, -done.stack.offset);
	}
}

/* It tells a tail call through a pointer from a switch. */
static bool follows_pop(struct text code, uint64_t offset)
{
	struct origin stack = run_up_to(code, offset, LONGEST_STUB).stack;
	return stack.base != NO_REGISTER && stack.offset > 0;
}

/*
 * The stack pointer that the function leaves to its caller, if the code from `offset` gets there
 * without a call. Every path agrees on it, so conditional branches are not taken. A jump out of the
 * function is a tail call, unless it leads to the rest of an epilogue that functions share.
 */
static struct origin run_to_exit(struct text code, uint64_t offset, uint64_t start, uint64_t size)
{
	struct pointers pointers = unchanged;
	struct origin at_tail_call = { NO_REGISTER, 0 };
	bool has_left = false;
	for (int steps = 0; steps < MOST_STEPS && (has_left || offset - start < size); steps++) {
		uint32_t word = instruction_at(code, offset);
		enum flow flow = flow_of(word);
		if (flow == RETURNS || (flow == JUMPS_BY_REGISTER && follows_pop(code, offset)))
			return pointers.stack;
		if (flow == JUMPS_BY_REGISTER || flow == CALLS_OR_TRAPS)
			break;
		execute(&pointers, word);
		offset += WORD * (flow == JUMPS ? (uint64_t)signed_field(word, 0, 26) : 1);
		if (flow == JUMPS && !has_left && offset - start >= size) {
			has_left = true;
			at_tail_call = pointers.stack;
		}
	}
	return at_tail_call;
}

static bool is_saved_in_frame(const struct formula *saved)
{
	return saved->kind == FORMULA_SLOT && !saved->expression;
}

/* What was popped is in its register again, and a signal may have overwritten its slot. */
static void forget_popped(struct frame_state *state)
{
	if (state->frame_address.base != SP)
		return;
	for (struct formula *saved = state->registers; saved <= &state->registers[LR]; saved++)
		if (is_saved_in_frame(saved) &&
		    (int64_t)(state->frame_address.offset + saved->offset) < 0)
			*saved = (struct formula){ 0 };
}

/*
 * glibc's lazy binder leaves out of its frame the 16 bytes that the PLT has pushed, and so has its
 * return address above the frame, where no other function does.
 */
static bool is_lazy_binder(const struct frame_state *state)
{
	return is_saved_in_frame(&state->registers[LR]) && state->registers[LR].offset == 8;
}

static void correct_lazy_binder(struct frame_state *state)
{
	enum { PUSHED = 16 };
	state->frame_address.offset += PUSHED;
	for (struct formula *saved = state->registers; saved <= &state->registers[LR]; saved++)
		if (is_saved_in_frame(saved))
			saved->offset -= PUSHED;
	forget_popped(state);
}

void aarch64_correct_state(struct frame_state *state, const struct function_entry *function,
			   uint64_t address, struct text code, uint64_t offset)
{
	if (function->is_signal || state->frame_address.expression)
		return;
	/* The binder's rules start after its landing pad. */
	struct frame_state next;
	if (address == function->start && run_instructions(function, address + WORD, &next) &&
	    is_lazy_binder(&next))
		*state = next;
	if (is_lazy_binder(state)) {
		correct_lazy_binder(state);
		return;
	}
	/* The address of a caller is that of its call, where all tables are right. */
	if (flow_of(instruction_at(code, offset)) == CALLS_OR_TRAPS ||
	    !describes_only_body(function))
		return;
	uint64_t distance = address - function->start;
	if (state->frame_address.base == SP && !state->frame_address.offset) {
		correct_prologue(state, run_up_to(code, offset, MIN(distance, LONGEST_PROLOGUE)));
		return;
	}
	struct origin left = run_to_exit(code, offset, offset - distance, function->size);
	if (left.base != NO_REGISTER && left.offset >= 0) {
		set_frame_address(state, left.base, left.offset);
		forget_popped(state);
	}
}
