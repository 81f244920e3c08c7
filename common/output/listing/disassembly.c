#include "output/listing/disassembly.h"

#include <elf.h>

#include "output/listing/stretches.h"
#include "symbols/gaps.h"

enum { NAMELESS_GAP = 256 };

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
	else if (binary_has_changed(function->binary))
		set_problem(table, function,
			    "%.*s has changed since the recording%s; pass --symdir with the build "
			    "that was recorded",
			    TEXT_ARG(name),
			    build_id_is_known(binary_recorded_id(function->binary))
				    ? ", or is another machine's"
				    : "");
	else if (text_starts_with(name, "[kernel"))
		set_problem(table, function,
			    "the kernel's file was not found; pass --symdir with its vmlinux");
	else if (text_starts_with(function->file, "[") || path_holds_no_file(function->file))
		set_problem(table, function, "the code of %.*s was in memory, and was not recorded",
			    TEXT_ARG(function->file));
	else
		set_problem(table, function,
			    "%.*s was not found; pass --symdir, --symfs or --object",
			    TEXT_ARG(name));
}

static void add_stretch(stretch_list *all, struct hot_function *function, uint64_t begin,
			uint64_t size)
{
	uint64_t end = begin + MIN(size, UINT64_MAX - begin);
	ARRAY_PUSH(*all, (struct code_stretch){ function, begin, end });
}

/* Without a symbol, the only addresses known to begin an instruction are the sampled ones. */
static void add_stretches_at_hits(stretch_list *all, const struct function_hits *group)
{
	for (size_t i = 0; i < group->count; i++) {
		uint64_t address = group->hits[i].address;
		uint64_t to_next = i + 1 < group->count ? group->hits[i + 1].address - address : 1;
		add_stretch(all, group->function, address, to_next <= NAMELESS_GAP ? to_next : 1);
	}
}

static void plan_function(stretch_list *all, struct hit_table *table,
			  const struct function_hits *group)
{
	struct hot_function *function = group->function;
	explain_missing_binary(table, function);
	if (function->kind != FUNCTION_BOUNDED && function->kind != FUNCTION_PAGE)
		return;
	if (!binary_code_path(function->binary))
		set_problem(table, function,
			    "%s has symbols but no code; put the library itself under --symdir too",
			    binary_found_name(function->binary));
	else if (function->kind == FUNCTION_BOUNDED)
		add_stretch(all, function, function->start, function->size);
	else if (binary_machine(function->binary) == EM_ARM)
		set_problem(
			table, function,
			"no symbol tells ARM from Thumb; pass --symdir with an unstripped build");
	else
		add_stretches_at_hits(all, group);
}

void disassemble_functions(struct hit_table *table, size_t top, struct objdump *objdump,
			   struct arena *arena)
{
	stretch_list stretches = { 0 };
	for (size_t i = 0; i < table->events.count; i++) {
		const struct event_hits *event = &table->events.items[i];
		for (size_t rank = 0; rank < MIN(top, event->functions.count); rank++)
			plan_function(&stretches, table, &event->functions.items[rank]);
	}
	decode_stretches(&stretches, table, objdump, arena);
	for (size_t i = 0; i < table->functions.count; i++)
		code_sort(&table->functions.items[i].code);
}
