#include "output/listing/code.h"

#include "base/number.h"

static int compare_instructions(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return a->size != b->size ? COMPARE(b->size, a->size) : text_compare(b->text, a->text);
}

static bool is_in_order(const instruction_list *code)
{
	for (size_t i = 1; i < code->count; i++)
		if (code->items[i - 1].address >= code->items[i].address)
			return false;
	return true;
}

void code_sort(instruction_list *code)
{
	if (is_in_order(code))
		return;
	ARRAY_SORT(*code, compare_instructions);
	size_t kept = 0;
	for (size_t i = 0; i < code->count; i++)
		if (!kept || code->items[i].address != code->items[kept - 1].address)
			code->items[kept++] = code->items[i];
	code->count = kept;
}

const struct instruction *code_find(const instruction_list *code, uint64_t address)
{
	size_t low = 0, high = code->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (code->items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	const struct instruction *last = low ? &code->items[low - 1] : NULL;
	return last && address - last->address < last->size ? last : NULL;
}

void note_amdgpu_branch(struct instruction *instruction)
{
	bool branches = text_starts_with(instruction->text, "s_branch") ||
			text_starts_with(instruction->text, "s_cbranch_");
	enum { RELATIVE_FORMAT = 0x17f }; /* the top nine bits of SOPP */
	uint64_t word;
	if (branches && parse_hex(instruction->encoding, &word) && word >> 23 == RELATIVE_FORMAT)
		instruction->target = instruction->address + 4 + (uint64_t)((int16_t)word * 4);
}
