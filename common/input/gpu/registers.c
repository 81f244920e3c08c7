#include "input/gpu/registers.h"

#include "base/number.h"
#include "input/gpu/umr_lines.h"

enum { SLOT_COLUMNS = 5 };
#define FAILED_READ 0xbebebeef

/* REG_COUNT for any other. */
static enum wave_register register_named(struct text name, const char *const names[REG_COUNT])
{
	enum wave_register found = 0;
	while (found < REG_COUNT && !text_is(name, names[found]))
		found++;
	return found;
}

bool parse_table_header(struct text line, struct wave_table *table)
{
	static const char *const names[] = { "WAVE_STATUS", "PC_HI", "PC_LO", "HW_ID", "HW_ID2" };
	if (!text_starts_with(line, "SE") || !text_find(line, "WAVE#"))
		return false;
	*table = (struct wave_table){ 0 };
	for (struct text title; (title = text_take_word(&line)).size;) {
		enum wave_register which = register_named(title, names);
		table->columns++;
		if (which < REG_COUNT)
			table->at[which] = table->columns;
	}
	return true;
}

bool looks_like_table_row(struct text line)
{
	uint64_t number;
	for (int i = 0; i < SLOT_COLUMNS; i++)
		if (!parse_decimal(text_take_word(&line), &number))
			return false;
	return true;
}

struct wave_registers parse_table_row(struct text line, const struct wave_table *table)
{
	struct wave_registers registers = { 0 };
	size_t column = 0;
	for (struct text cell; (cell = text_take_word(&line)).size;) {
		column++;
		for (int i = 0; i < REG_COUNT; i++)
			if (table->at[i] == column)
				registers.known[i] = parse_register(cell, &registers.values[i]);
	}
	return column == table->columns ? registers : (struct wave_registers){ 0 };
}

/* The bit fields of a register repeat its name, but without the prefix and in the other case. */
static void note_register(struct text name, struct text value, struct wave_registers *registers)
{
	static const char *const names[] = { "STATUS", "PC_HI", "PC_LO", "HW_ID", "HW_ID2" };
	static const char *const old[] = { "Wave_Status", "pc_hi", "pc_lo", "HW_ID", "HW_ID2" };
	bool is_new = text_take_prefix(&name, "ixSQ_WAVE_");
	enum wave_register which = register_named(name, is_new ? names : old);
	if (which < REG_COUNT && !registers->known[which])
		registers->known[which] = parse_register(value, &registers->values[which]);
}

void note_block_line(struct text line, struct wave_registers *registers)
{
	if (text_ends_with(line, "]:")) {
		struct text name = text_take_until(&line, '[');
		note_register(name, text_take_until(&line, ']'), registers);
		return;
	}
	while (line.size) {
		struct text cell = text_take_until(&line, '|');
		struct text name = text_trim(text_take_until(&cell, ':'));
		note_register(name, text_trim(cell), registers);
	}
}

bool registers_are_complete(const struct wave_registers *registers)
{
	const bool *known = registers->known;
	return known[REG_STATUS] && known[REG_PC_HI] && known[REG_PC_LO] &&
	       (known[REG_HW_ID] || known[REG_HW_ID2]);
}

bool registers_locate(const struct wave_registers *registers, uint32_t *vmid, uint64_t *pc)
{
	if (!registers_are_complete(registers))
		return false;
	const uint32_t *values = registers->values;
	for (int i = 0; i < REG_COUNT; i++)
		if (values[i] == FAILED_READ)
			return false;
	/* The VMID moved to HW_ID2 in gfx10. */
	*vmid = (registers->known[REG_HW_ID2] ? values[REG_HW_ID2] >> 24
					      : values[REG_HW_ID] >> 20) &
		0xf;
	*pc = (uint64_t)values[REG_PC_HI] << 32 | values[REG_PC_LO];
	return *pc && *pc % 4 == 0 && values[REG_PC_HI] <= 0xffff;
}
