#include "symbols/unwind/instructions.h"

#include <dwarf.h>

#include "symbols/unwind/leb128.h"

enum { MOST_REMEMBERED = 16, OPERAND_BITS = 0x3f, NEGATE_RA_STATE_WITH_PC = 0x2c };

struct cfi_run {
	const struct function_entry *function;
	struct cursor in;
	uint64_t distance; /* from the code that is described so far to the address */
	bool has_passed;
	struct frame_state *state;
	const struct frame_state *initial;
	struct frame_state *remembered;
	size_t remembered_count;
	size_t frame_changes; /* how often the CFA was defined */
};

static void advance(struct cfi_run *run, uint64_t steps)
{
	uint64_t size = steps * run->function->code_step;
	run->has_passed = size > run->distance;
	run->distance -= size;
}

/* Vector registers lead to no caller, and are passed over. */
static void set_register(struct cfi_run *run, uint64_t number, struct formula formula)
{
	formula.number = (uint16_t)number;
	if (number < RESTORED_REGISTER_COUNT)
		run->state->registers[number] = formula;
}

static void restore_register(struct cfi_run *run, uint64_t number)
{
	if (number < RESTORED_REGISTER_COUNT)
		run->state->registers[number] = run->initial->registers[number];
}

static struct formula from_frame_address(const struct cfi_run *run, enum formula_kind kind,
					 uint64_t steps)
{
	return (struct formula){ .offset = steps * run->function->data_step,
				 .base = BASE_FRAME_ADDRESS,
				 .kind = (uint8_t)kind };
}

static struct formula take_register_value(struct cfi_run *run)
{
	uint64_t number = cursor_uleb128(&run->in);
	return (struct formula){ .base = (uint8_t)(number < REGISTER_COUNT ? number : NO_REGISTER),
				 .kind = FORMULA_VALUE };
}

static struct formula take_expression(struct cfi_run *run, enum formula_kind kind)
{
	struct text bytes = cursor_bytes(&run->in, cursor_uleb128(&run->in));
	return (struct formula){ .expression = bytes.at,
				 .expression_size = (uint32_t)bytes.size,
				 .kind = (uint8_t)kind };
}

static void run_register_instruction(struct cfi_run *run, uint8_t code)
{
	struct cursor *in = &run->in;
	uint64_t number = cursor_uleb128(in);
	struct formula formula = { 0 };
	switch (code) {
	case DW_CFA_restore_extended:
		restore_register(run, number);
		return;
	case DW_CFA_same_value:
		break;
	case DW_CFA_undefined:
		formula.kind = FORMULA_UNDEFINED;
		break;
	case DW_CFA_register:
		formula = take_register_value(run);
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		formula = from_frame_address(run, FORMULA_SLOT,
					     cursor_leb128(in, code == DW_CFA_offset_extended_sf));
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		formula = from_frame_address(run, FORMULA_VALUE,
					     cursor_leb128(in, code == DW_CFA_val_offset_sf));
		break;
	case DW_CFA_expression:
		formula = take_expression(run, FORMULA_SLOT);
		break;
	case DW_CFA_val_expression:
		formula = take_expression(run, FORMULA_VALUE);
		break;
	default:
		in->bad = true;
	}
	set_register(run, number, formula);
}

static void run_frame_address_instruction(struct cfi_run *run, uint8_t code)
{
	struct formula *frame_address = &run->state->frame_address;
	uint64_t offset = frame_address->offset;
	run->frame_changes++;
	if (code == DW_CFA_def_cfa_expression)
		*frame_address = take_expression(run, FORMULA_VALUE);
	else if (code != DW_CFA_def_cfa_offset && code != DW_CFA_def_cfa_offset_sf)
		*frame_address = take_register_value(run);
	if (code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_offset)
		offset = cursor_uleb128(&run->in);
	else if (code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_offset_sf)
		offset = cursor_sleb128(&run->in) * run->function->data_step;
	frame_address->offset = offset;
}

static void run_long_instruction(struct cfi_run *run, uint8_t code)
{
	switch (code) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* every return address is stripped of a signature */
	case NEGATE_RA_STATE_WITH_PC:
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb128(&run->in);
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(run, cursor_integer(&run->in, (size_t)1 << (code - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_remember_state:
		run->in.bad |= run->remembered_count == MOST_REMEMBERED;
		if (!run->in.bad)
			run->remembered[run->remembered_count++] = *run->state;
		break;
	case DW_CFA_restore_state:
		run->in.bad |= !run->remembered_count;
		if (!run->in.bad)
			*run->state = run->remembered[--run->remembered_count];
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
	case DW_CFA_def_cfa_expression:
		run_frame_address_instruction(run, code);
		break;
	default:
		run_register_instruction(run, code);
	}
}

static bool run_all(struct cfi_run *run, struct text instructions)
{
	for (run->in = cursor_over(instructions); cursor_left(&run->in) && !run->has_passed;) {
		uint8_t code = cursor_u8(&run->in), operand = code & OPERAND_BITS;
		if (code - operand == DW_CFA_advance_loc)
			advance(run, operand);
		else if (code - operand == DW_CFA_offset)
			set_register(
				run, operand,
				from_frame_address(run, FORMULA_SLOT, cursor_uleb128(&run->in)));
		else if (code - operand == DW_CFA_restore)
			restore_register(run, operand);
		else
			run_long_instruction(run, code);
	}
	return !run->in.bad;
}

bool run_instructions(const struct function_entry *function, uint64_t address,
		      struct frame_state *state)
{
	struct frame_state initial = { 0 }, remembered[MOST_REMEMBERED];
	struct cfi_run run = { .function = function,
			       .distance = address - function->start,
			       .state = &initial,
			       .initial = &initial,
			       .remembered = remembered };
	if (!run_all(&run, function->initial_instructions))
		return false;
	*state = initial;
	run.state = state;
	return run_all(&run, function->instructions) && state->frame_address.kind != FORMULA_NONE;
}

/* In the first `distance` bytes of the function, and at the instruction after them. */
static size_t count_frame_changes(const struct function_entry *function, uint64_t distance)
{
	struct frame_state state = { 0 }, remembered[MOST_REMEMBERED];
	struct cfi_run run = { .function = function,
			       .distance = distance,
			       .state = &state,
			       .initial = &state,
			       .remembered = remembered };
	run_all(&run, function->instructions);
	return run.frame_changes;
}

bool describes_only_body(const struct function_entry *function)
{
	return count_frame_changes(function, function->size) == 1 &&
	       count_frame_changes(function, 0) == 0;
}
