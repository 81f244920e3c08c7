#include "output/listing/rows.h"
#include "stream/short_name.h"
#include "symbols/demangle.h"

struct code_listing {
	struct listing_rows *rows;
	const struct hot_function *function;
	const instruction_list *code;
	bool *is_target; /* by instruction */
	struct buffer text, name;
};

static void add_function_name(struct code_listing *builder, const char *mangled)
{
	builder->name.size = 0;
	add_demangled(&builder->name, mangled);
	add_short_name(&builder->text, buffer_text(&builder->name));
}

/* adrp names a page, and whatever happens to lie at its start is beside the point. */
static bool has_target(const struct instruction *instruction)
{
	return instruction->target && !text_starts_with(instruction->text, "adrp");
}

static const struct instruction *local_target(const struct code_listing *builder,
					      const struct instruction *instruction)
{
	if (!has_target(instruction))
		return NULL;
	const struct instruction *target = code_find(builder->code, instruction->target);
	return target && target->address == instruction->target ? target : NULL;
}

/* "_Z4drawv@plt": only what precedes the @ is mangled. */
static void add_label(struct code_listing *builder, struct text label)
{
	char *mangled = text_copy(text_take_until(&label, '@'));
	add_function_name(builder, mangled);
	free(mangled);
	if (label.size)
		buffer_printf(&builder->text, "@%.*s", TEXT_ARG(label));
}

static void add_foreign_target(struct code_listing *builder, const struct instruction *instruction)
{
	struct binary *binary = builder->function->binary;
	const struct symbol *symbol =
		binary ? symbol_table_find(binary_symbols(binary), instruction->target) : NULL;
	if (!symbol && !instruction->target_name.size)
		return;
	buffer_add(&builder->text, TEXT(" <"));
	add_label(builder,
		  instruction->target_name.size ? instruction->target_name : text_of(symbol->name));
	if (!instruction->target_name.size && symbol->address != instruction->target)
		buffer_printf(&builder->text, "+0x%" PRIx64, instruction->target - symbol->address);
	buffer_add_byte(&builder->text, '>');
}

static struct text text_with_target(struct code_listing *builder,
				    const struct instruction *instruction)
{
	if (!has_target(instruction))
		return instruction->text;
	const struct hot_function *function = builder->function;
	uint64_t offset = instruction->target - function->start;
	buffer_add(&builder->text, instruction->text);
	if (offset >= function->size)
		add_foreign_target(builder, instruction);
	else if (function->kind == FUNCTION_SHADER)
		buffer_printf(&builder->text, " <+0x%" PRIx64 ">", offset);
	else if (text_starts_with(instruction->text, "s_")) /* AMDGPU counts words instead */
		buffer_printf(&builder->text, " <0x%" PRIx64 ">", instruction->target);
	return rows_keep(builder->rows, &builder->text);
}

static void note_source(struct code_listing *builder, struct listing_row *row)
{
	struct binary *binary = builder->function->binary;
	const struct source_frame *frames;
	size_t count = binary ? binary_source_frames(binary, row->address, &frames) : 0;
	if (count && frames->path && frames->line) {
		buffer_printf(&builder->text, "%s:%u", text_base_name(text_of(frames->path)).at,
			      frames->line);
		row->source = rows_keep(builder->rows, &builder->text);
	}
	if (count > 1 && frames->function) {
		add_function_name(builder, frames->function);
		row->inlined = rows_keep(builder->rows, &builder->text);
	}
}

static void add_instruction(struct code_listing *builder, const struct instruction *instruction,
			    struct tally tally)
{
	struct listing_row row = blank_row(ROW_CODE);
	row.tally = tally;
	row.address = instruction->address;
	row.encoding = instruction->encoding;
	row.text = text_with_target(builder, instruction);
	row.is_target = builder->is_target[instruction - builder->code->items];
	note_source(builder, &row);
	ARRAY_PUSH(builder->rows->rows, row);
}

static struct text why_no_code(const struct hot_function *function, uint64_t address)
{
	if (function->problem.size)
		return function->problem;
	if (!address)
		return TEXT("these hits have no address");
	return function->kind == FUNCTION_SHADER ? TEXT("umr did not list this address")
						 : TEXT("no instruction covers this address");
}

static void add_without_code(struct code_listing *builder, const struct hit *hit)
{
	struct listing_rows *rows = builder->rows;
	if (rows->rows.count) {
		struct listing_row *last = &rows->rows.items[rows->rows.count - 1];
		if (last->kind == ROW_NO_CODE && last->address == hit->address) {
			tally_add(&last->tally, hit->tally);
			return;
		}
	}
	struct listing_row row = blank_row(ROW_NO_CODE);
	row.tally = hit->tally;
	row.address = hit->address;
	row.text = why_no_code(builder->function, hit->address);
	row.source = hit->source;
	ARRAY_PUSH(rows->rows, row);
}

/* Whether code is missing between the function's start or the previous instruction and this. */
static bool follows_gap(const struct code_listing *builder, size_t index)
{
	const struct instruction *instruction = &builder->code->items[index];
	if (index)
		return instruction[-1].address + instruction[-1].size < instruction->address;
	return builder->function->size && instruction->address > builder->function->start;
}

static bool ends_early(const struct code_listing *builder)
{
	if (!builder->code->count || !builder->function->size)
		return false;
	const struct instruction *last = &builder->code->items[builder->code->count - 1];
	return last->address + last->size - builder->function->start < builder->function->size;
}

static void add_rows(struct code_listing *builder, const struct hit *hit, const struct hit *end)
{
	const instruction_list *code = builder->code;
	for (size_t i = 0; i < code->count; i++) {
		const struct instruction *instruction = &code->items[i];
		for (; hit < end && hit->address < instruction->address; hit++)
			add_without_code(builder, hit);
		if (follows_gap(builder, i))
			ARRAY_PUSH(builder->rows->rows, blank_row(ROW_GAP));
		struct tally tally = { 0 };
		for (; hit < end && code_find(code, hit->address) == instruction; hit++)
			tally_add(&tally, hit->tally);
		add_instruction(builder, instruction, tally);
	}
	if (ends_early(builder))
		ARRAY_PUSH(builder->rows->rows, blank_row(ROW_GAP));
	for (; hit < end; hit++)
		add_without_code(builder, hit);
}

static int compare_sampled(const void *left, const void *right)
{
	const struct listing_row *a = left, *b = right;
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (a->tally.weight != b->tally.weight)
		return COMPARE(b->tally.weight, a->tally.weight);
	int order = text_compare(a->text, b->text);
	return order ? order : text_compare(a->source, b->source);
}

/* By address; without any, the busiest first. */
static void add_sampled_instructions(struct listing_rows *rows, const struct function_hits *group)
{
	for (const struct hit *hit = group->hits; hit < group->hits + group->count; hit++) {
		struct listing_row row = blank_row(hit->instruction.size ? ROW_CODE : ROW_NO_CODE);
		row.tally = hit->tally;
		row.address = hit->address;
		row.text = hit->instruction.size ? hit->instruction
						 : TEXT("rocprofv3 did not know this code");
		row.source = text_base_name(hit->source);
		ARRAY_PUSH(rows->rows, row);
	}
	ARRAY_SORT(rows->rows, compare_sampled);
}

void rows_add_instructions(struct listing_rows *rows, const struct hit_table *table,
			   const struct function_hits *group)
{
	if (group->function->kind == FUNCTION_SAMPLED) {
		add_sampled_instructions(rows, group);
		return;
	}
	const instruction_list *code = function_code(table, group->function);
	struct code_listing builder = {
		.rows = rows,
		.function = group->function,
		.code = code,
		.is_target = allocate(code->count + 1, sizeof(bool)),
	};
	for (size_t i = 0; i < code->count; i++) {
		const struct instruction *target = local_target(&builder, &code->items[i]);
		if (target)
			builder.is_target[target - code->items] = true;
	}
	add_rows(&builder, group->hits, group->hits + group->count);
	free(builder.is_target);
	buffer_release(&builder.text);
	buffer_release(&builder.name);
}
