#include "report/listing/disassembly.h"

#include <elf.h>

enum {
	/* Disassembling this much takes about as long as starting the disassembler again. */
	STARTUP_BYTES = 16 << 10,
	STARTUP_BYTES_PER_SYMBOL = 2,
	SHARED_RUN_BYTES = 1 << 20,
	NAMELESS_GAP = 256,
	LONGEST_INSTRUCTION = 16,
};

/* Code that is known to begin with an instruction. */
struct stretch {
	struct hot_function *function;
	uint64_t begin, end;
};

struct disassembler {
	struct hit_table *table;
	struct objdump *objdump;
	struct arena *arena;
	ARRAY(struct stretch) stretches;
	instruction_list run;
	struct arena run_texts;
	struct buffer problem;
};

static void set_problem(struct hit_table *table, struct hot_function *function, const char *format,
			...) PRINTF_LIKE(3);

static void set_problem(struct hit_table *table, struct hot_function *function, const char *format,
			...)
{
	struct buffer problem = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&problem, format, arguments);
	va_end(arguments);
	function->problem = hit_table_keep(table, buffer_text(&problem));
	buffer_release(&problem);
}

void explain_missing_binary(struct hit_table *table, struct hot_function *function)
{
	if (function->kind != FUNCTION_MISSING)
		return;
	struct text name = text_base_name(function->file);
	if (!function->binary)
		set_problem(table, function,
			    "the samples have no addresses; sp-merge keeps them with --addresses");
	else if (binary_rejected_name(function->binary))
		set_problem(table, function, "%s is another build than the one recorded",
			    binary_rejected_name(function->binary));
	else if (text_starts_with(name, "[kernel"))
		set_problem(table, function,
			    "the kernel's file was not found; pass --symdir with its vmlinux");
	else if (text_starts_with(function->file, "[") || text_starts_with(function->file, "//"))
		set_problem(table, function, "the code of %.*s was in memory, and was not recorded",
			    TEXT_ARG(function->file));
	else
		set_problem(table, function,
			    "%.*s was not found; pass --symdir, --symfs or --object",
			    TEXT_ARG(name));
}

static void add_stretch(struct disassembler *all, struct hot_function *function, uint64_t begin,
			uint64_t size)
{
	uint64_t end = begin + MIN(size, UINT64_MAX - begin);
	ARRAY_PUSH(all->stretches, (struct stretch){ function, begin, end });
}

/* Without a symbol, the only addresses known to begin an instruction are the sampled ones. */
static void add_stretches_at_hits(struct disassembler *all, const struct function_hits *group)
{
	for (size_t i = 0; i < group->count; i++) {
		uint64_t address = group->hits[i].address;
		uint64_t to_next = i + 1 < group->count ? group->hits[i + 1].address - address : 1;
		add_stretch(all, group->function, address, to_next <= NAMELESS_GAP ? to_next : 1);
	}
}

static void plan_function(struct disassembler *all, const struct function_hits *group)
{
	struct hot_function *function = group->function;
	explain_missing_binary(all->table, function);
	if (function->kind == FUNCTION_MISSING || function->kind == FUNCTION_SHADER)
		return;
	if (!binary_code_path(function->binary))
		set_problem(all->table, function,
			    "%s has symbols but no code; put the library itself under --symdir too",
			    binary_found_name(function->binary));
	else if (function->kind == FUNCTION_BOUNDED)
		add_stretch(all, function, function->start, function->size);
	else if (binary_machine(function->binary) == EM_ARM)
		set_problem(
			all->table, function,
			"no symbol tells ARM from Thumb; pass --symdir with an unstripped build");
	else
		add_stretches_at_hits(all, group);
}

static int compare_stretches(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;
	uintptr_t one = (uintptr_t)a->function->binary, other = (uintptr_t)b->function->binary;
	if (one != other)
		return COMPARE(one, other);
	if (a->function->thumb != b->function->thumb)
		return COMPARE(a->function->thumb, b->function->thumb);
	return COMPARE(a->begin, b->begin);
}

static bool run(struct disassembler *all, const struct stretch *first, uint64_t end)
{
	struct binary *binary = first->function->binary;
	struct objdump_request request = {
		.path = binary_code_path(binary),
		.machine = binary_machine(binary),
		.thumb = first->function->thumb,
		.begin = first->begin,
		/* GNU objdump will not decode an instruction that crosses the end. */
		.end = end + MIN(LONGEST_INSTRUCTION, UINT64_MAX - end),
	};
	all->run.count = 0;
	arena_release(&all->run_texts);
	all->problem.size = 0;
	bool succeeded =
		objdump_run(all->objdump, request, &all->run, &all->run_texts, &all->problem);
	code_sort(&all->run);
	return succeeded;
}

static struct instruction copy_of(struct instruction instruction, struct arena *arena)
{
	instruction.encoding = arena_copy(arena, instruction.encoding);
	instruction.text = arena_copy(arena, instruction.text);
	if (instruction.target_name.size)
		instruction.target_name = arena_copy(arena, instruction.target_name);
	return instruction;
}

/* False when the run has no instruction at the stretch's start. */
static bool take_from_run(struct disassembler *all, const struct stretch *stretch)
{
	const struct instruction *next = code_find(&all->run, stretch->begin);
	if (!next || next->address != stretch->begin)
		return false;
	for (; next < all->run.items + all->run.count && next->address < stretch->end; next++)
		ARRAY_PUSH(stretch->function->code, copy_of(*next, all->arena));
	return true;
}

static void note_failure(struct disassembler *all, struct hot_function *function)
{
	if (all->problem.size)
		set_problem(all->table, function, "%s; --objdump chooses another disassembler",
			    buffer_string(&all->problem));
	else
		set_problem(all->table, function, "%s has no code at these addresses",
			    binary_found_name(function->binary));
}

/* One run for them all. Data between functions can throw it out of step; those get their own. */
static void disassemble_together(struct disassembler *all, struct stretch *stretches, size_t count,
				 uint64_t end)
{
	bool succeeded = run(all, stretches, end);
	bool may_retry = succeeded && all->run.count && count > 1;
	size_t missed = 0;
	for (size_t i = 0; i < count; i++) {
		if (take_from_run(all, &stretches[i]))
			continue;
		if (may_retry)
			stretches[missed++] = stretches[i];
		else
			note_failure(all, stretches[i].function);
	}
	for (size_t i = 0; i < missed; i++)
		disassemble_together(all, &stretches[i], 1, stretches[i].end);
}

static bool can_share_run(const struct stretch *first, uint64_t end, const struct stretch *next)
{
	size_t symbols = binary_symbols(first->function->binary)->symbols.count;
	uint64_t gap = STARTUP_BYTES + STARTUP_BYTES_PER_SYMBOL * symbols;
	return next->function->binary == first->function->binary &&
	       next->function->thumb == first->function->thumb &&
	       (next->begin <= end || next->begin - end <= gap) &&
	       next->end - first->begin <= SHARED_RUN_BYTES;
}

static void disassemble_stretches(struct disassembler *all)
{
	ARRAY_SORT(all->stretches, compare_stretches);
	for (size_t done = 0, count; done < all->stretches.count; done += count) {
		struct stretch *first = &all->stretches.items[done];
		uint64_t end = first->end;
		for (count = 1; done + count < all->stretches.count &&
				can_share_run(first, end, &first[count]);
		     count++)
			end = MAX(end, first[count].end);
		progress("disassembling, %zu of %zu done", done, all->stretches.count);
		disassemble_together(all, first, count, end);
	}
	progress_end();
}

void disassemble_functions(struct hit_table *table, size_t top, struct objdump *objdump,
			   struct arena *arena)
{
	struct disassembler all = { .table = table, .objdump = objdump, .arena = arena };
	for (size_t i = 0; i < table->events.count; i++) {
		const struct event_hits *event = &table->events.items[i];
		for (size_t rank = 0; rank < MIN(top, event->functions.count); rank++)
			plan_function(&all, &event->functions.items[rank]);
	}
	disassemble_stretches(&all);
	for (size_t i = 0; i < table->functions.count; i++)
		code_sort(&table->functions.items[i].code);
	free(all.stretches.items);
	free(all.run.items);
	arena_release(&all.run_texts);
	buffer_release(&all.problem);
}
