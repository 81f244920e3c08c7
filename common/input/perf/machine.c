#include "input/perf/machine.h"

#include "input/perf/code/jit_code.h"
#include "symbols/search/names.h"

enum { KSYMBOL_UNREGISTERS = 1, PROTECTION_WRITE = 2, MAPPING_SHARED = 1 };

struct recorded_mapping {
	struct thread_ids owner;
	uint64_t start, size, offset;
	struct file_identity identity;
	uint32_t protection, flags;
	struct text path;
};

void machine_init(struct machine *machine, struct description *description)
{
	*machine = (struct machine){ .description = description,
				     .threads.files = &description->files };
	machine->kernel_space = address_space_create(&machine->threads.totals);
}

void machine_release(struct machine *machine)
{
	address_space_leave(machine->kernel_space);
	threads_release(&machine->threads);
}

static struct thread_ids take_thread_ids(struct cursor *in)
{
	struct thread_ids ids = { .pid = (int32_t)cursor_u32(in) };
	ids.tid = (int32_t)cursor_u32(in);
	return ids;
}

static struct file_identity take_identity(struct cursor *in, uint16_t misc)
{
	struct file_identity identity = { 0 };
	if (misc & MISC_MMAP_BUILD_ID) {
		size_t size = cursor_u32(in) & 0xff;
		struct text id = cursor_bytes(in, BUILD_ID_SIZE);
		identity.build_id = build_id_from_bytes((struct text){ id.at, MIN(id.size, size) });
	} else {
		cursor_u64(in); /* the device, which overlay file systems disguise */
		identity.inode = cursor_u64(in);
		identity.inode_generation = (uint32_t)cursor_u64(in);
	}
	return identity;
}

static bool parse_mapping(const struct record *record, struct recorded_mapping *mapping)
{
	struct cursor in = cursor_over(record->body);
	*mapping = (struct recorded_mapping){ .owner = take_thread_ids(&in),
					      .protection = record->misc & MISC_MMAP_DATA
								    ? 0
								    : PROTECTION_EXECUTE };
	mapping->start = cursor_u64(&in);
	mapping->size = cursor_u64(&in);
	mapping->offset = cursor_u64(&in);
	if (record->type == PERF_RECORD_MMAP2) {
		mapping->identity = take_identity(&in, record->misc);
		mapping->protection = cursor_u32(&in);
		mapping->flags = cursor_u32(&in);
	}
	mapping->path = padded_name(cursor_rest(&in));
	return !in.bad;
}

/* perf names the kernel's map after a symbol, and gives that symbol's address as the offset. */
static void take_anchor(struct kernel_anchor *anchor, struct text symbol, uint64_t address)
{
	if (!symbol.size || symbol.size >= sizeof(anchor->symbol))
		return;
	*anchor = (struct kernel_anchor){ .address = address };
	memcpy(anchor->symbol, symbol.at, symbol.size);
}

static void map_in_kernel(struct machine *machine, struct recorded_mapping mapping)
{
	struct files *files = &machine->description->files;
	struct file *file = files->kernel;
	if (text_take_prefix(&mapping.path, KERNEL_PATH)) {
		if (build_id_is_known(mapping.identity.build_id))
			file->identity = mapping.identity;
		if (!machine->description->is_simpleperf) {
			take_anchor(&files->anchor, mapping.path, mapping.offset);
			/* perf could not read the kernel's addresses. */
			if (!mapping.start && !mapping.size)
				mapping.size = UINT64_MAX;
		}
	} else if (!text_starts_with(mapping.path, "[bpf]")) {
		file = files_get(files, mapping.path, mapping.identity, FILE_MODULE);
	}
	address_space_map(machine->kernel_space, mapping.start, mapping.size, 0, file->index);
}

void machine_assume_kernel_map(struct machine *machine)
{
	const uint64_t upper_half = UINT64_C(1) << 63;
	if (!machine->kernel_space->maps.count)
		address_space_map(machine->kernel_space, upper_half, upper_half, 0,
				  machine->description->files.kernel->index);
}

/* A JIT compiler writes to its memfd through a second map. A library is loaded from one as from a
 * file. */
static bool is_anonymous(const struct recorded_mapping *mapping, bool is_simpleperf)
{
	if (!text_starts_with(mapping->path, MEMFD_PREFIX))
		return path_is_anonymous(mapping->path);
	bool is_segment = !is_simpleperf && mapping->offset && !(mapping->flags & MAPPING_SHARED) &&
			  !(mapping->protection & PROTECTION_WRITE);
	return !is_segment && !text_find(mapping->path, ".so") &&
	       !build_id_is_known(mapping->identity.build_id);
}

static void map_in_process(struct machine *machine, struct recorded_mapping mapping, bool is_mmap2)
{
	bool is_simpleperf = machine->description->is_simpleperf;
	bool is_jit_code = mapping.protection & PROT_JIT_SYMBOLS;
	bool has_no_file = is_anonymous(&mapping, is_simpleperf);
	if (is_simpleperf) {
		mapping.identity = (struct file_identity){ 0 }; /* its tables go by path alone */
		if (is_mmap2 && text_is(mapping.path, "//anon"))
			mapping.path = TEXT("[unknown]");
	} else if (has_no_file) {
		is_jit_code = mapping.protection & PROTECTION_EXECUTE;
		/* Keeps code apart from data of the same name. */
		mapping.identity = (struct file_identity){ .inode = is_jit_code };
	} else if (text_is(mapping.path, "[vdso]")) {
		mapping.offset = 0; /* old kernels give its address */
	}
	struct file *file =
		files_get(&machine->description->files, mapping.path, mapping.identity, FILE_ELF);
	file->is_jit_code |= is_jit_code;
	file->is_anonymous |= has_no_file;
	struct thread *thread =
		threads_get(&machine->threads, mapping.owner.pid, mapping.owner.tid);
	address_space_map(thread->space, mapping.start, mapping.size, mapping.offset, file->index);
}

static uint64_t time_of(struct machine *machine, const struct record *record)
{
	uint64_t time = record_time(events_owner(&machine->description->events, record), record);
	return time == NO_TIME ? 0 : time;
}

bool machine_map(struct machine *machine, const struct record *record)
{
	struct recorded_mapping mapping;
	if (!parse_mapping(record, &mapping))
		return false;
	unsigned mode = record_cpu_mode(record);
	if (mode == PERF_RECORD_MISC_KERNEL)
		map_in_kernel(machine, mapping);
	else if (mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER)
		map_in_process(machine, mapping, record->type == PERF_RECORD_MMAP2);
	if (machine->jit && is_jitdump_path(mapping.path))
		jit_code_note_dump(machine->jit, mapping.owner.pid, mapping.path,
				   time_of(machine, record));
	return true;
}

bool machine_add_kernel_program(struct machine *machine, const struct record *record)
{
	struct files *files = &machine->description->files;
	struct cursor in = cursor_over(record->body);
	uint64_t start = cursor_u64(&in), size = cursor_u32(&in);
	cursor_u16(&in); /* kind */
	uint16_t flags = cursor_u16(&in);
	if (in.bad || (flags & KSYMBOL_UNREGISTERS))
		return !in.bad;
	symbol_table_add(&files->kernel_programs, start, size, padded_name(cursor_rest(&in)));
	address_space_map(machine->kernel_space, start, size, 0, files->kernel->index);
	return true;
}

bool machine_rename(struct machine *machine, const struct record *record)
{
	struct cursor in = cursor_over(record->body);
	struct thread_ids ids = take_thread_ids(&in);
	if (in.bad)
		return false;
	struct thread *thread = threads_get(&machine->threads, ids.pid, ids.tid);
	thread_rename(thread, padded_name(cursor_rest(&in)));
	/* simpleperf may write a process's maps before the record of its exec. */
	if (!(record->misc & MISC_COMM_EXEC) || machine->description->is_simpleperf)
		return true;
	threads_exec(&machine->threads, thread);
	if (machine->jit)
		jit_code_note_exec(machine->jit, ids.pid);
	return true;
}

bool machine_fork(struct machine *machine, const struct record *record)
{
	struct cursor in = cursor_over(record->body);
	struct thread_ids child, parent;
	child.pid = (int32_t)cursor_u32(&in);
	parent.pid = (int32_t)cursor_u32(&in);
	child.tid = (int32_t)cursor_u32(&in);
	parent.tid = (int32_t)cursor_u32(&in);
	if (in.bad)
		return false;
	bool copies_maps = !(record->misc & MISC_FORK_WITHOUT_MAPS);
	threads_fork(&machine->threads, child, parent, copies_maps);
	if (machine->jit && copies_maps && child.pid != parent.pid && child.pid == child.tid)
		jit_code_note_fork(machine->jit, child.pid, parent.pid, time_of(machine, record));
	return true;
}
