#include "output/listing/disassembly.h"

#include <elf.h>

#include "os/progress.h"
#include "os/thread.h"
#include "symbols/excerpt.h"
#include "symbols/gaps.h"

/* Decodes stretches of code in few runs of the disassembler, several at a time. */

/* Code that is known to begin with an instruction. */
struct code_stretch {
	struct hot_function *function; /* its binary has code */
	uint64_t begin, end;
};

typedef ARRAY(struct code_stretch) stretch_list;

enum {
	/* Disassembling this much takes about as long as starting the disassembler again. */
	STARTUP_BYTES = 16 << 10,
	STARTUP_BYTES_PER_SYMBOL = 2,
	RUN_BYTES = 1 << 20,
	RUNS_WORTH_AN_EXCERPT = 4,
	MOST_RUNS_AT_ONCE = 8,
	LONGEST_INSTRUCTION = 16,
};

/* What one method misses is left to the next. All give the same instructions. */
enum method {
	FROM_EXCERPT,	 /* the fast path; it misses code that has a row of zeros */
	WITH_NEIGHBOURS, /* data between functions can throw it out of step */
	ALONE,
};

struct objdump_run {
	const struct code_stretch *stretches;
	size_t count;
	struct objdump_request request;
	struct child child;
};

struct decoder {
	struct hit_table *table;
	struct objdump *objdump;
	struct arena *arena;
	enum method method;
	ARRAY(struct objdump_run) runs;
	ARRAY(struct excerpt *) excerpts;
	stretch_list missed;
	instruction_list decoded; /* by the last run */
	struct arena decoded_texts;
	struct buffer problem;
};

static int compare_stretches(const void *left, const void *right)
{
	const struct code_stretch *a = left, *b = right;
	uintptr_t one = (uintptr_t)a->function->binary, other = (uintptr_t)b->function->binary;
	if (one != other)
		return COMPARE(one, other);
	if (a->function->thumb != b->function->thumb)
		return COMPARE(a->function->thumb, b->function->thumb);
	return COMPARE(a->begin, b->begin);
}

/* Its last instruction may cross its end, and GNU objdump will not decode half of one. */
static uint64_t padded_end(const struct code_stretch *stretch)
{
	return stretch->end + MIN(LONGEST_INSTRUCTION, UINT64_MAX - stretch->end);
}

/* The first run of these stretches, which share a binary and an instruction set. */
static struct objdump_run first_run(const struct code_stretch *stretches, size_t count,
				    enum method method)
{
	struct binary *binary = stretches->function->binary;
	uint64_t widest_gap =
		STARTUP_BYTES +
		STARTUP_BYTES_PER_SYMBOL * (uint64_t)binary_symbols(binary)->symbols.count;
	struct objdump_run run = { .stretches = stretches, .count = 1 };
	uint64_t end = padded_end(stretches), bytes = end - stretches->begin;
	for (; method != ALONE && run.count < count; run.count++) {
		const struct code_stretch *next = &stretches[run.count];
		uint64_t from = method == FROM_EXCERPT ? MAX(end, next->begin) : end;
		uint64_t more = MAX(from, padded_end(next)) - from;
		if (more > RUN_BYTES - MIN(bytes, RUN_BYTES) ||
		    (next->begin > from && next->begin - from > widest_gap))
			break;
		bytes += more;
		end = from + more;
	}
	run.request = (struct objdump_request){
		.path = binary_code_path(binary),
		.machine = binary_machine(binary),
		.thumb = stretches->function->thumb,
		.skips_zeros = method == FROM_EXCERPT,
		.begin = stretches->begin,
		.end = end,
	};
	return run;
}

static bool is_worth_an_excerpt(const struct code_stretch *stretches, size_t count)
{
	size_t runs = 0;
	for (size_t done = 0; done < count; runs++)
		done += first_run(stretches + done, count - done, WITH_NEIGHBOURS).count;
	return runs >= RUNS_WORTH_AN_EXCERPT;
}

static const char *add_excerpt(struct decoder *decoder, const struct code_stretch *stretches,
			       size_t count)
{
	struct code_range *ranges = allocate(count, sizeof(*ranges));
	for (size_t i = 0; i < count; i++)
		ranges[i] = (struct code_range){ stretches[i].begin, padded_end(&stretches[i]) };
	struct excerpt *excerpt = excerpt_create(stretches->function->binary, ranges, count);
	free(ranges);
	ARRAY_PUSH(decoder->excerpts, excerpt);
	return excerpt_path(excerpt);
}

static void plan_runs(struct decoder *decoder, const struct code_stretch *stretches, size_t count)
{
	if (decoder->method == FROM_EXCERPT && !is_worth_an_excerpt(stretches, count)) {
		for (size_t i = 0; i < count; i++)
			ARRAY_PUSH(decoder->missed, stretches[i]);
		return;
	}
	const char *excerpt =
		decoder->method == FROM_EXCERPT ? add_excerpt(decoder, stretches, count) : NULL;
	for (size_t done = 0; done < count;) {
		struct objdump_run run = first_run(stretches + done, count - done, decoder->method);
		if (excerpt)
			run.request.path = excerpt;
		ARRAY_PUSH(decoder->runs, run);
		done += run.count;
	}
}

static struct instruction copy_of(struct instruction instruction, struct arena *arena)
{
	instruction.encoding = arena_copy(arena, instruction.encoding);
	instruction.text = arena_copy(arena, instruction.text);
	if (instruction.target_name.size)
		instruction.target_name = arena_copy(arena, instruction.target_name);
	return instruction;
}

/* False when the run has no instruction at the stretch's start, or may have skipped some. */
static bool take_instructions(struct decoder *decoder, const struct code_stretch *stretch)
{
	const struct instruction *first = code_find(&decoder->decoded, stretch->begin);
	if (!first || first->address != stretch->begin)
		return false;
	const struct instruction *end = first,
				 *all_end = decoder->decoded.items + decoder->decoded.count;
	uint64_t covered_to = stretch->begin;
	for (; end < all_end && end->address < stretch->end; end++)
		if (end->address <= covered_to)
			covered_to = end->address + end->size;
	if (decoder->method == FROM_EXCERPT && covered_to < stretch->end)
		return false;
	for (; first < end; first++)
		ARRAY_PUSH(stretch->function->code, copy_of(*first, decoder->arena));
	return true;
}

static void note_failure(struct decoder *decoder, struct hot_function *function)
{
	if (decoder->problem.size)
		set_problem(decoder->table, function, "%s; --objdump chooses another disassembler",
			    buffer_string(&decoder->problem));
	else
		set_problem(decoder->table, function, "%s has no code at these addresses",
			    binary_found_name(function->binary));
}

static void take_output(struct decoder *decoder, struct objdump_run *run)
{
	decoder->decoded.count = decoder->problem.size = 0;
	arena_release(&decoder->decoded_texts);
	objdump_finish(decoder->objdump, &run->child, run->request, &decoder->decoded,
		       &decoder->decoded_texts, &decoder->problem);
	code_sort(&decoder->decoded);
	bool may_retry =
		decoder->method == FROM_EXCERPT || (decoder->decoded.count && run->count > 1);
	for (size_t i = 0; i < run->count; i++) {
		if (take_instructions(decoder, &run->stretches[i]))
			continue;
		if (may_retry)
			ARRAY_PUSH(decoder->missed, run->stretches[i]);
		else
			note_failure(decoder, run->stretches[i].function);
	}
}

static void make_runs(struct decoder *decoder)
{
	struct objdump_run *runs = decoder->runs.items;
	size_t count = decoder->runs.count, at_once = MIN(processor_count() + 1, MOST_RUNS_AT_ONCE);
	for (size_t started = 0, done = 0; done < count; done++) {
		for (; started < MIN(count, done + at_once); started++)
			runs[started].child =
				objdump_start(decoder->objdump, runs[started].request);
		progress("disassembling, %zu of %zu parts done", done, count);
		take_output(decoder, &runs[done]);
	}
	progress_end();
}

static bool can_share_run(const struct hot_function *a, const struct hot_function *b)
{
	return a->binary == b->binary && a->thumb == b->thumb;
}

/* Leaves in the list what the method missed. */
static void try_method(struct decoder *decoder, stretch_list *stretches)
{
	ARRAY_SORT(*stretches, compare_stretches);
	for (size_t done = 0, count; done < stretches->count; done += count) {
		const struct code_stretch *first = &stretches->items[done];
		for (count = 1; done + count < stretches->count &&
				can_share_run(first->function, first[count].function);)
			count++;
		plan_runs(decoder, first, count);
	}
	make_runs(decoder);
	for (size_t i = 0; i < decoder->excerpts.count; i++)
		excerpt_destroy(decoder->excerpts.items[i]);
	decoder->runs.count = decoder->excerpts.count = 0;
	free(stretches->items);
	*stretches = decoder->missed;
	decoder->missed = (stretch_list){ 0 };
}

/*
 * Appends each stretch's instructions to its function's code, with their texts in `arena`, or gives
 * the function a problem. Empties the list.
 */
static void decode_stretches(stretch_list *stretches, struct hit_table *table,
			     struct objdump *objdump, struct arena *arena)
{
	struct decoder decoder = { .table = table, .objdump = objdump, .arena = arena };
	for (decoder.method = FROM_EXCERPT; decoder.method <= ALONE; decoder.method++)
		try_method(&decoder, stretches);
	free(decoder.runs.items);
	free(decoder.excerpts.items);
	free(decoder.decoded.items);
	arena_release(&decoder.decoded_texts);
	buffer_release(&decoder.problem);
}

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
