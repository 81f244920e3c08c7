#include "record/linux/stacks.h"

#include "base/number.h"
#include "input/perf/threads.h"
#include "os/clock.h"
#include "record/linux/mapped_files.h"
#include "record/linux/proc.h"
#include "record/preload/channel.h"

#if defined(__aarch64__)
#define OWN_MACHINE UNWIND_AARCH64
#define CALL_STEP 4
#else
#define OWN_MACHINE UNWIND_X86_64
#define CALL_STEP 1
#endif

/* Maps are read again after a stack left them, and now and then for what has replaced others. */
#define MAPS_AFTER_MISS (50 * MILLISECOND)
#define MAPS_IN_ANY_CASE (2000 * MILLISECOND)

enum { RECENT_ADDRESSES = 1 << 13 };

struct stacks {
	bool reads_maps;
	struct writer *writer;
	struct mapped_files files;
	struct threads threads;
	struct unwinder *unwinder;

	struct address_space *space; /* of the stack at hand */
	ARRAY(uint64_t) chain;
	/* Spares most addresses the search for their symbol. */
	struct recent_address {
		uint64_t address, stamp;
		bool is_preload;
	} recent[RECENT_ADDRESSES];

	struct tuple_table pids;
	ARRAY(uint64_t) maps_read_at; /* by index in `pids` */
	struct buffer maps;
	bool has_kernel_map;
};

struct stacks *stacks_create(struct writer *writer, bool reads_maps)
{
	struct stacks *self = NEW(struct stacks);
	self->reads_maps = reads_maps;
	self->writer = writer;
	mapped_files_init(&self->files, writer);
	self->threads.files = &self->files.files;
	self->unwinder = unwinder_create();
	return self;
}

void stacks_destroy(struct stacks *stacks)
{
	unwinder_destroy(stacks->unwinder);
	threads_release(&stacks->threads);
	mapped_files_release(&stacks->files);
	tuple_table_release(&stacks->pids);
	free(stacks->maps_read_at.items);
	free(stacks->chain.items);
	buffer_release(&stacks->maps);
	free(stacks);
}

static struct address_space *space_of(struct stacks *self, const struct fact *fact)
{
	return threads_get(&self->threads, fact->pid, fact->tid)->space;
}

static void add_map(struct stacks *self, const struct fact *fact, const struct mapped_code *code,
		    struct text path)
{
	struct file *file = mapped_files_get(&self->files, fact->pid, code, path);
	address_space_map(space_of(self, fact), code->start, code->size, code->offset, file->index);
	writer_add_map(self->writer, fact, code, file);
}

/* "START-END r-xp OFFSET DEVICE INODE PATH" */
static void take_maps_line(struct stacks *self, const struct fact *fact, struct text line)
{
	enum { READ_AND_EXECUTE = 5, PRIVATE = 2 };
	struct mapped_code code = { .protection = READ_AND_EXECUTE, .flags = PRIVATE };
	uint64_t end = 0;
	parse_hex(text_take_until(&line, '-'), &code.start);
	parse_hex(text_take_word(&line), &end);
	if (!text_find(text_take_word(&line), "x"))
		return;
	parse_hex(text_take_word(&line), &code.offset);
	text_take_word(&line);
	parse_decimal(text_take_word(&line), &code.inode);
	code.size = end - code.start;
	struct text path = text_trim_start(line).size ? text_trim_start(line) : TEXT("//anon");
	const struct map *known = address_space_find(space_of(self, fact), code.start);
	if (!known || known->start != code.start || known->end != end ||
	    (!text_ends_with(path, " (deleted)") &&
	     known->file != mapped_files_get(&self->files, fact->pid, &code, path)->index))
		add_map(self, fact, &code, path);
}

static uint64_t *maps_read_at(struct stacks *self, int32_t pid)
{
	size_t index = tuple_table_intern(&self->pids, &pid, sizeof(pid));
	ARRAY_EXTEND(self->maps_read_at, index + 1);
	return &self->maps_read_at.items[index];
}

/* False when they were read too lately. */
static bool read_maps(struct stacks *self, const struct fact *fact, uint64_t pause)
{
	uint64_t *read_at = self->reads_maps ? maps_read_at(self, fact->pid) : NULL;
	if (!read_at || (*read_at && fact->time < *read_at + pause))
		return false;
	*read_at = fact->time;
	struct text rest = proc_read(&self->maps, proc_path(fact->pid, fact->tid, "maps").text);
	while (rest.size)
		take_maps_line(self, fact, text_take_until(&rest, '\n'));
	return true;
}

static bool find_mapping(void *context, uint64_t address, struct unwind_mapping *mapping)
{
	struct stacks *self = context;
	const struct map *map = address_space_find(self->space, address);
	if (map)
		*mapping = (struct unwind_mapping){ map->start, map->end, map->offset,
						    mapped_files_unwind(&self->files, map->file) };
	return map;
}

static struct unwind_result unwind(struct stacks *self, const struct fact *fact,
				   const struct raw_stack *stack)
{
	struct unwind_request request = { .machine = OWN_MACHINE,
					  .register_mask = stack->register_mask,
					  .registers = stack->registers,
					  .stack = stack->bytes,
					  .find_mapping = find_mapping,
					  .context = self,
					  .may_guess = fact->variant == OWN_SNAPSHOTS };
	read_maps(self, fact, MAPS_IN_ANY_CASE);
	struct unwind_result result = unwind_stack(self->unwinder, &request);
	if (result.stop == UNWIND_BAD_ADDRESS && read_maps(self, fact, MAPS_AFTER_MISS))
		result = unwind_stack(self->unwinder, &request);
	return result;
}

/* Our own wrappers of presents would pass for a part of the program. */
static void add_user_address(struct stacks *self, uint64_t address, uint64_t step)
{
	uint64_t inside = address - step;
	struct recent_address *recent =
		&self->recent[hash_pair(inside, self->space->stamp) % RECENT_ADDRESSES];
	if (recent->address != inside || recent->stamp != self->space->stamp) {
		const struct map *map = address_space_find(self->space, inside);
		*recent = (struct recent_address){
			inside, self->space->stamp,
			map && self->files.list.items[map->file].is_preload
		};
		if (map)
			mapped_files_declare(&self->files, map, inside);
	}
	if (!recent->is_preload || !step)
		ARRAY_PUSH(self->chain, address);
}

static void add_kernel_address(struct stacks *self, const struct fact *fact, uint64_t address,
			       uint64_t step)
{
	const uint64_t upper_half = UINT64_C(1) << 63;
	if (!self->has_kernel_map) {
		struct file *kernel = self->files.files.kernel;
		kernel->identity.build_id = finder_host_id(self->files.finder, kernel->path);
		writer_add_map(self->writer,
			       &(struct fact){ .time = fact->time, .pid = -1, .cpu = -1 },
			       &(struct mapped_code){ .start = upper_half, .size = upper_half - 1 },
			       kernel);
	}
	self->has_kernel_map = true;
	mapped_files_declare_kernel(&self->files, address - step);
	ARRAY_PUSH(self->chain, address);
}

static void add_walked(struct stacks *self, const struct fact *fact, struct words chain)
{
	bool in_kernel = false;
	for (size_t i = 0, step = 0; i < chain.count; i++) {
		uint64_t word = word_at(chain, i);
		if (word >= PERF_CONTEXT_MAX) {
			in_kernel = word == PERF_CONTEXT_KERNEL;
			ARRAY_PUSH(self->chain, word);
		} else if (in_kernel) {
			add_kernel_address(self, fact, word, step);
		} else {
			add_user_address(self, word, step);
		}
		step = word < PERF_CONTEXT_MAX;
	}
}

static void add_stack(struct stacks *self, struct fact fact, struct raw_stack stack)
{
	self->space = space_of(self, &fact);
	self->chain.count = 0;
	add_walked(self, &fact,
		   (struct words){ stack.chain.at, stack.chain.size / sizeof(uint64_t) });
	struct unwind_result result = unwind(self, &fact, &stack);
	if (result.count || self->chain.count < 2) {
		self->chain.count = self->chain.count < 2 ? 0 : self->chain.count;
		ARRAY_PUSH(self->chain, PERF_CONTEXT_USER);
		add_user_address(self, result.count ? result.addresses[0] : stack.ip, 0);
	}
	for (size_t i = 1; i < result.count; i++)
		add_user_address(self, result.addresses[i] + CALL_STEP, 1);
	fact.value |= result.is_guessed ? SNAPSHOT_IS_GUESSED : 0;
	writer_add_stack(self->writer, &fact,
			 (struct words){ (const char *)self->chain.items, self->chain.count },
			 stack.note);
}

static void follow_threads(struct stacks *self, const struct fact *fact)
{
	struct thread_ids own = { fact->pid, fact->tid };
	if (fact->kind == FACT_FORK)
		threads_fork(
			&self->threads, own,
			(struct thread_ids){ (int32_t)(fact->value >> 32), (int32_t)fact->value },
			true);
	else if (fact->kind == FACT_EXIT)
		threads_exit(&self->threads, fact->tid);
	else if (fact->kind == FACT_EXEC)
		threads_exec(&self->threads, threads_get(&self->threads, own.pid, own.tid));
	self->reads_maps |=
		fact->kind == FACT_LOST && fact->cpu >= 0; /* maps may be among the lost */
	if (self->reads_maps && fact->kind == FACT_EXEC)
		*maps_read_at(self, fact->pid) = 0;
}

void stacks_add(struct stacks *stacks, const struct fact *fact)
{
	if (fact->kind == FACT_STACK) {
		add_stack(stacks, *fact, fact_stack(fact));
	} else if (fact->kind == FACT_MAP) {
		struct text text = fact_text(fact);
		add_map(stacks, fact, (const void *)text.at,
			text_after(text, sizeof(struct mapped_code)));
	} else {
		follow_threads(stacks, fact);
		writer_add(stacks->writer, fact);
	}
}
