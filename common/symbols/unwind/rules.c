#include "symbols/unwind/rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/elf/binary_files.h"

/* A full cache is emptied, so that an endless pipe runs in bounded memory. */
enum { MAX_CACHED_RULES = 1 << 18, LIMIT_OPERATIONS = 64 };

struct call_frame_tables {
	Dwarf_CFI *eh_frame;
	bool has_sought_debug_frame;
	Dwarf *dwarf;
	Dwarf_CFI *debug_frame; /* part of `dwarf` */
};

struct place {
	uint64_t binary, machine, offset;
};

static struct call_frame_tables *tables_of(struct rule_cache *cache, struct binary *binary)
{
	uintptr_t key = (uintptr_t)binary;
	uint32_t id = tuple_table_intern(&cache->binaries, &key, sizeof(key));
	if (id == cache->tables.count)
		ARRAY_PUSH(cache->tables,
			   (struct call_frame_tables){
				   .eh_frame = binary->code ? dwarf_getcfi_elf(binary->code->elf)
							    : NULL });
	return &cache->tables.items[id];
}

/* Only on need, since libdw unpacks every debug section of the file. */
static void seek_debug_frame(struct call_frame_tables *tables, struct binary *binary)
{
	tables->has_sought_debug_frame = true;
	binary_symbols(binary); /* opens .gnu_debugdata, where Android keeps .debug_frame */
	const struct elf_file *files[] = { binary->code, binary->dwarf, binary->symtab,
					   binary->debugdata };
	for (size_t i = 0; i < COUNT_OF(files) && !tables->dwarf; i++)
		if (files[i] && elf_file_section(files[i], ".debug_frame", NULL))
			tables->dwarf = dwarf_begin_elf(files[i]->elf, DWARF_C_READ, NULL);
	tables->debug_frame = dwarf_getcfi(tables->dwarf);
}

/* For the caller to free; NULL when no table describes the address. */
static Dwarf_Frame *find_frame(struct rule_cache *cache, struct binary *binary, uint64_t address)
{
	struct call_frame_tables *tables = tables_of(cache, binary);
	Dwarf_Frame *frame;
	if (dwarf_cfi_addrframe(tables->eh_frame, address, &frame) == 0)
		return frame;
	if (!tables->has_sought_debug_frame)
		seek_debug_frame(tables, binary);
	return dwarf_cfi_addrframe(tables->debug_frame, address, &frame) == 0 ? frame : NULL;
}

static struct operation compile_operation(const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return (struct operation){ DW_OP_bregx,
					   { op->atom - (uint64_t)DW_OP_breg0, op->number } };
	if (op->atom == DW_OP_regx)
		return (struct operation){ DW_OP_bregx, { op->number, 0 } };
	return (struct operation){ op->atom, { op->number, op->number2 } };
}

/* `count` is at least 1. */
static struct formula compile_formula(struct rule_cache *cache, const Dwarf_Op *ops, size_t count)
{
	struct operation first = compile_operation(ops);
	if (count == 1 && first.code == DW_OP_bregx && first.operands[0] < REGISTER_COUNT)
		return (struct formula){ .base = (uint8_t)first.operands[0],
					 .offset = first.operands[1] };
	if (first.code == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
		return (struct formula){ .base = BASE_FRAME_ADDRESS,
					 .offset = count == 2 ? ops[1].number : 0 };

	struct formula formula = { .first_operation = (uint32_t)cache->operations.count };
	if (count > LIMIT_OPERATIONS) {
		ARRAY_PUSH(cache->operations, (struct operation){ 0 }); /* fails when it is run */
		count = 0;
	}
	for (size_t i = 0; i < count; i++)
		ARRAY_PUSH(cache->operations, compile_operation(&ops[i]));
	formula.operation_count = (uint16_t)(cache->operations.count - formula.first_operation);
	return formula;
}

static void add_register(struct rule_cache *cache, struct frame_rule *rule,
			 struct register_rule added)
{
	ARRAY_PUSH(cache->registers, added);
	rule->register_count++;
}

static void compile_register(struct rule_cache *cache, struct frame_rule *rule, Dwarf_Frame *frame,
			     uint8_t number)
{
	Dwarf_Op storage[3];
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_register(frame, number, storage, &ops, &count) != 0)
		return;
	if (!count) {
		bool is_undefined = ops;
		if (is_undefined && number == rule->return_address)
			rule->kind = FRAME_OUTERMOST;
		return;
	}
	bool is_computed = count > 1 && ops[count - 1].atom == DW_OP_stack_value;
	add_register(cache, rule,
		     (struct register_rule){
			     .formula = compile_formula(cache, ops, count - is_computed),
			     .number = number,
			     .is_value = is_computed || ops[0].atom == DW_OP_regx,
		     });
}

static void compile_frame(struct rule_cache *cache, struct frame_rule *rule,
			  const struct machine *machine, Dwarf_Frame *frame)
{
	bool is_signal;
	int return_address = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op *ops;
	size_t count;
	if (return_address < 0 || return_address > machine->pc ||
	    dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
		return;
	rule->kind = is_signal ? FRAME_SIGNAL : FRAME_CALLED;
	rule->return_address = (uint8_t)return_address;
	rule->frame_address = compile_formula(cache, ops, count);
	for (uint8_t number = 0; number <= machine->pc; number++)
		compile_register(cache, rule, frame, number);
}

/*
 * The kernel's trampoline has no usable rules. It is `mov x8, #139; svc 0`, and the offset is that
 * of either instruction or, stepped back from a return address, of the one before.
 */
static bool is_aarch64_sigreturn(const struct binary *binary, uint64_t offset)
{
	static const char code[] = "\x68\x11\x80\xd2\x01\x00\x00\xd4";
	struct text bytes = binary->code ? elf_file_bytes(binary->code) : TEXT("");
	for (uint64_t at = offset - 4; at != offset + 8; at += 4)
		if (at < bytes.size && bytes.size - at >= 8 && memcmp(bytes.at + at, code, 8) == 0)
			return true;
	return false;
}

static void describe_aarch64_signal(struct rule_cache *cache, struct frame_rule *rule)
{
	enum { SAVED_REGISTERS_OFFSET = 128 + 176 + 8 }; /* siginfo, ucontext, fault address */
	rule->kind = FRAME_SIGNAL;
	rule->return_address = AARCH64_PC;
	rule->frame_address = (struct formula){ .base = AARCH64_STACK_POINTER };
	for (unsigned number = 0; number <= AARCH64_PC; number++) {
		struct formula saved = { .base = BASE_FRAME_ADDRESS,
					 .offset = SAVED_REGISTERS_OFFSET + 8U * number };
		add_register(cache, rule, (struct register_rule){ saved, (uint8_t)number, false });
	}
}

/* lld and every aarch64 linker leave the PLT undescribed. It has no frame. */
static void describe_plt(struct rule_cache *cache, struct frame_rule *rule,
			 const struct machine *machine)
{
	rule->kind = FRAME_CALLED;
	rule->frame_address = (struct formula){ .base = machine->stack_pointer };
	if (machine->elf_machine != EM_X86_64)
		return;
	rule->frame_address.offset = 8;
	struct formula pushed = { .base = BASE_FRAME_ADDRESS, .offset = (uint64_t)-8 };
	add_register(cache, rule, (struct register_rule){ pushed, X86_64_PC, false });
}

static struct frame_rule compile_rule(struct rule_cache *cache, const struct machine *machine,
				      struct binary *binary, uint64_t offset)
{
	enum { ENTRY_CODE_BYTES = 96 };
	struct frame_rule rule = { .first_register = (uint32_t)cache->registers.count,
				   .return_address = machine->return_address };
	uint64_t address;
	if (binary_machine(binary) != machine->elf_machine ||
	    !binary_address_of_offset(binary, offset, &address))
		return rule;
	if (machine->elf_machine == EM_AARCH64 && is_aarch64_sigreturn(binary, offset)) {
		describe_aarch64_signal(cache, &rule);
		return rule;
	}
	Dwarf_Frame *frame = find_frame(cache, binary, address);
	if (frame)
		compile_frame(cache, &rule, machine, frame);
	else if (elf_file_is_stub(binary->any, address))
		describe_plt(cache, &rule, machine);
	else if (binary->any->header.e_entry &&
		 address - binary->any->header.e_entry < ENTRY_CODE_BYTES)
		rule.kind = FRAME_OUTERMOST; /* the dynamic linker's _start has no rules */
	free(frame);
	return rule;
}

const struct frame_rule *rule_cache_find(struct rule_cache *cache, const struct machine *machine,
					 struct binary *binary, uint64_t offset)
{
	if (cache->frames.count == MAX_CACHED_RULES) {
		tuple_table_release(&cache->places);
		cache->frames.count = cache->registers.count = cache->operations.count = 0;
	}
	struct place place = { (uintptr_t)binary, machine->elf_machine, offset };
	uint32_t id = tuple_table_intern(&cache->places, &place, sizeof(place));
	if (id == cache->frames.count)
		ARRAY_PUSH(cache->frames, compile_rule(cache, machine, binary, offset));
	return &cache->frames.items[id];
}

void rule_cache_release(struct rule_cache *cache)
{
	for (size_t i = 0; i < cache->tables.count; i++) {
		dwarf_cfi_end(cache->tables.items[i].eh_frame);
		dwarf_end(cache->tables.items[i].dwarf);
	}
	tuple_table_release(&cache->places);
	tuple_table_release(&cache->binaries);
	free(cache->frames.items);
	free(cache->registers.items);
	free(cache->operations.items);
	free(cache->tables.items);
	*cache = (struct rule_cache){ 0 };
}
