#include "symbols/unwind/calls.h"

#include <elf.h>

#include "symbols/elf/binary_files.h"
#include "symbols/unwind/leb128.h"
#include "symbols/unwind/tables.h"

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

enum call_match match_call(const struct unwind_mapping *caller, uint64_t return_address,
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
