#include "symbols/elf/line_table.h"

#include <dwarf.h>

#include "base/protobuf.h"

struct line_program {
	struct cursor code;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	struct text operand_counts; /* of the standard opcodes, from 1 */

	struct line_row row;
	size_t first_row; /* of the current sequence */
};

static const struct line_row FIRST_ROW = { .file = 1, .line = 1 };

/* Unsigned LEB128 is the same encoding as protobuf's. */
static uint64_t take_unsigned(struct cursor *code)
{
	return protobuf_varint(code);
}

static uint64_t take_signed(struct cursor *code)
{
	size_t start = code->at;
	uint64_t value = take_unsigned(code);
	size_t bits = 7 * (code->at - start);
	if (bits && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return value;
}

static bool read_header(struct line_program *program, struct text bytes)
{
	struct cursor section = cursor_over(bytes);
	uint64_t size = cursor_u32(&section);
	size_t offset_size = size == UINT32_MAX ? 8 : 4;
	if (offset_size == 8)
		size = cursor_u64(&section);
	program->code = cursor_over(cursor_bytes(&section, size));

	uint16_t version = cursor_u16(&program->code);
	cursor_bytes(&program->code, version >= 5 ? 2 : 0); /* sizes of addresses and selectors */
	uint64_t header_size = cursor_integer(&program->code, offset_size);
	struct cursor header = cursor_over(cursor_bytes(&program->code, header_size));
	program->instruction_size = cursor_u8(&header);
	cursor_bytes(&header, version >= 4 ? 2 : 1); /* operations per instruction, is_stmt */
	program->line_base = (int8_t)cursor_u8(&header);
	program->line_range = cursor_u8(&header);
	program->opcode_base = cursor_u8(&header);
	program->operand_counts = cursor_bytes(&header, program->opcode_base - 1U);
	return !header.bad && program->line_range && version >= 2 && version <= 5;
}

/* Linkers move discarded code to address 0, or to the very end, where it wraps. */
static void end_sequence(struct line_table *table, struct line_program *program)
{
	struct line_sequence sequence = { program->first_row, table->rows.count };
	if (sequence.first_row < sequence.end_row &&
	    table->rows.items[sequence.first_row].address) {
		range_map_add(&table->sequence_at, table->rows.items[sequence.first_row].address,
			      program->row.address, (uint32_t)table->sequences.count);
		ARRAY_PUSH(table->sequences, sequence);
	}
	program->first_row = table->rows.count;
	program->row = FIRST_ROW;
}

static void run_extended(struct line_table *table, struct line_program *program)
{
	struct cursor operation =
		cursor_over(cursor_bytes(&program->code, take_unsigned(&program->code)));
	uint8_t opcode = cursor_u8(&operation);
	if (opcode == DW_LNE_end_sequence)
		end_sequence(table, program);
	else if (opcode == DW_LNE_set_address)
		program->row.address = cursor_integer(&operation, MIN(cursor_left(&operation), 8));
}

static void advance(struct line_program *program, uint64_t instructions)
{
	program->row.address += instructions * program->instruction_size;
}

static void run_standard(struct line_table *table, struct line_program *program, uint8_t opcode)
{
	switch (opcode) {
	case DW_LNS_copy:
		ARRAY_PUSH(table->rows, program->row);
		break;
	case DW_LNS_advance_pc:
		advance(program, take_unsigned(&program->code));
		break;
	case DW_LNS_advance_line:
		program->row.line += (uint32_t)take_signed(&program->code);
		break;
	case DW_LNS_set_file:
		program->row.file = (uint32_t)take_unsigned(&program->code);
		break;
	case DW_LNS_const_add_pc:
		advance(program, (255U - program->opcode_base) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		program->row.address += cursor_u16(&program->code);
		break;
	default:
		for (uint8_t left = (uint8_t)program->operand_counts.at[opcode - 1]; left; left--)
			take_unsigned(&program->code);
	}
}

static void run_special(struct line_table *table, struct line_program *program, uint8_t opcode)
{
	int step = opcode - program->opcode_base;
	advance(program, (uint64_t)(step / program->line_range));
	program->row.line += (uint32_t)(program->line_base + step % program->line_range);
	ARRAY_PUSH(table->rows, program->row);
}

void line_table_read(struct line_table *table, struct text bytes)
{
	struct line_program program = { .row = FIRST_ROW, .first_row = table->rows.count };
	if (!read_header(&program, bytes))
		return;
	while (cursor_left(&program.code)) {
		uint8_t opcode = cursor_u8(&program.code);
		if (opcode >= program.opcode_base)
			run_special(table, &program, opcode);
		else if (opcode)
			run_standard(table, &program, opcode);
		else
			run_extended(table, &program);
	}
}

const struct line_row *line_table_find(struct line_table *table, uint64_t address)
{
	const struct range *range = range_map_find(&table->sequence_at, address);
	if (!range)
		return NULL;
	struct line_sequence sequence = table->sequences.items[range->value];
	size_t low = sequence.first_row + 1;
	for (size_t high = sequence.end_row; low < high;) {
		size_t middle = (low + high) / 2;
		if (table->rows.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return &table->rows.items[low - 1];
}

void line_table_release(struct line_table *table)
{
	free(table->rows.items);
	free(table->sequences.items);
	range_map_release(&table->sequence_at);
	*table = (struct line_table){ 0 };
}
