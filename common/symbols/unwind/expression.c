#include "symbols/unwind/expression.h"

#include <dwarf.h>

enum { STACK_SIZE = 32 };

struct evaluation {
	uint64_t stack[STACK_SIZE];
	size_t depth;
	enum unwind_stop stop;
};

static void give_up(struct evaluation *evaluation, enum unwind_stop reason)
{
	if (evaluation->stop == UNWIND_COMPLETE)
		evaluation->stop = reason;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
	if (evaluation->depth < STACK_SIZE)
		evaluation->stack[evaluation->depth++] = value;
	else
		give_up(evaluation, UNWIND_NO_RULE);
}

static uint64_t pop(struct evaluation *evaluation)
{
	if (evaluation->depth)
		return evaluation->stack[--evaluation->depth];
	give_up(evaluation, UNWIND_NO_RULE);
	return 0;
}

static uint64_t combine(struct evaluation *evaluation, uint8_t code)
{
	uint64_t b = pop(evaluation);
	uint64_t a = pop(evaluation);
	switch (code) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	default:
		give_up(evaluation, UNWIND_NO_RULE);
		return 0;
	}
}

static void run(struct evaluation *evaluation, const struct operation *operation,
		const struct expression_scope *scope)
{
	uint8_t code = operation->code;
	uint64_t operand = operation->operands[0];
	uint64_t value = 0;
	if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
		value = code - (uint64_t)DW_OP_lit0;
	} else if (code >= DW_OP_const1u && code <= DW_OP_consts) {
		value = operand;
	} else if (code == DW_OP_call_frame_cfa) {
		value = scope->frame_address;
	} else if (code == DW_OP_plus_uconst) {
		value = pop(evaluation) + operand;
	} else if (code == DW_OP_bregx) {
		if (register_is_known(scope->registers, operand))
			value = scope->registers->values[operand] + operation->operands[1];
		else
			give_up(evaluation, UNWIND_NO_REGISTERS);
	} else if (code == DW_OP_deref) {
		if (!stack_read(scope->stack, pop(evaluation), &value))
			give_up(evaluation, UNWIND_STACK_ENDED);
	} else if (code == DW_OP_dup) {
		value = pop(evaluation);
		push(evaluation, value);
	} else if (code == DW_OP_drop) {
		pop(evaluation);
		return;
	} else {
		value = combine(evaluation, code);
	}
	push(evaluation, value);
}

enum unwind_stop expression_evaluate(const struct operation *operations, size_t count,
				     const struct expression_scope *scope, uint64_t *value)
{
	struct evaluation evaluation = { .stop = UNWIND_COMPLETE };
	for (size_t i = 0; i < count; i++)
		run(&evaluation, &operations[i], scope);
	*value = pop(&evaluation);
	return evaluation.stop;
}
