#include "symbols/unwind/rules.h"

#include "symbols/elf/binary_files.h"
#include "symbols/unwind/aarch64.h"

/* A full cache is emptied, so that an endless pipe runs in bounded memory. */
enum { FIRST_PLACE_COUNT = 1 << 10, MOST_PLACES = 1 << 17 };

/* Room for any rule. Rules are compared as bytes, so its head is zeroed and then filled. */
union draft {
	struct frame_rule rule;
	char bytes[sizeof(struct frame_rule) + RESTORED_REGISTER_COUNT * sizeof(struct formula)];
};

static void add_register(struct frame_rule *rule, struct formula formula)
{
	rule->registers[rule->register_count++] = formula;
	rule->only_saves &= formula.kind == FORMULA_SLOT && !formula.expression;
}

static void add_slot(struct frame_rule *rule, uint16_t number, uint64_t offset)
{
	add_register(rule, (struct formula){ .offset = offset,
					     .base = BASE_FRAME_ADDRESS,
					     .kind = FORMULA_SLOT,
					     .number = number });
}

static void describe_function(struct frame_rule *rule, const struct cfi_machine *machine,
			      const struct function_entry *function, uint64_t address,
			      struct text code, uint64_t offset)
{
	struct frame_state state;
	if (function->return_address > machine->pc || !run_instructions(function, address, &state))
		return;
	if (machine->elf_machine == EM_AARCH64)
		aarch64_correct_state(&state, function, address, code, offset);
	rule->kind = function->is_signal ? FRAME_SIGNAL : FRAME_CALLED;
	if (state.registers[function->return_address].kind == FORMULA_UNDEFINED)
		rule->kind = FRAME_OUTERMOST;
	rule->return_address = (uint8_t)function->return_address;
	rule->frame_address = state.frame_address;
	for (unsigned number = 0; number <= machine->pc; number++)
		if (state.registers[number].kind >= FORMULA_SLOT)
			add_register(rule, state.registers[number]);
}

/*
 * The kernel's trampoline has no usable rules. It is `mov x8, #139; svc 0`, and the offset is that
 * of either instruction or, stepped back from a return address, of the one before.
 */
static bool is_aarch64_sigreturn(struct text bytes, uint64_t offset)
{
	static const char code[] = "\x68\x11\x80\xd2\x01\x00\x00\xd4";
	for (uint64_t at = offset - 4; at != offset + 8; at += 4)
		if (at < bytes.size && bytes.size - at >= 8 && memcmp(bytes.at + at, code, 8) == 0)
			return true;
	return false;
}

static void describe_aarch64_signal(struct frame_rule *rule)
{
	enum { SAVED_REGISTERS_OFFSET = 128 + 176 + 8 }; /* siginfo, ucontext, fault address */
	rule->kind = FRAME_SIGNAL;
	rule->return_address = AARCH64_PC;
	rule->frame_address = (struct formula){ .base = AARCH64_STACK_POINTER };
	for (unsigned number = 0; number <= AARCH64_PC; number++)
		add_slot(rule, (uint16_t)number, SAVED_REGISTERS_OFFSET + 8U * number);
}

/* lld and every aarch64 linker leave the PLT undescribed. */
static void describe_plt(struct frame_rule *rule, const struct cfi_machine *machine,
			 struct text code, uint64_t offset)
{
	rule->kind = FRAME_CALLED;
	rule->frame_address = (struct formula){ .base = machine->stack_pointer };
	if (machine->elf_machine == EM_AARCH64) {
		rule->frame_address.offset = aarch64_stub_depth(code, offset);
		return;
	}
	rule->frame_address.offset = 8;
	add_slot(rule, X86_64_PC, (uint64_t)-8);
}

static void compile_rule(const struct cfi_machine *machine, const struct unwind_file *file,
			 uint64_t offset, struct frame_rule *rule)
{
	enum { ENTRY_CODE_BYTES = 96 };
	const struct elf_file *elf = file->binary->any;
	rule->return_address = machine->return_address;
	rule->only_saves = true;
	uint64_t address;
	if (!binary_address_of_offset(file->binary, offset, &address))
		return;
	if (machine->elf_machine == EM_AARCH64 && is_aarch64_sigreturn(file->code, offset)) {
		describe_aarch64_signal(rule);
		return;
	}
	struct function_entry function;
	if (find_function_entry(file, address, &function))
		describe_function(rule, machine, &function, address, file->code, offset);
	else if (elf_file_is_stub(elf, address))
		describe_plt(rule, machine, file->code, offset);
	else if (elf->header.e_entry && address - elf->header.e_entry < ENTRY_CODE_BYTES)
		rule->kind = FRAME_OUTERMOST; /* the dynamic linker's _start has no rules */
}

static void grow_places(struct rule_cache *cache)
{
	struct placed_rule *old = cache->places;
	size_t old_count = old ? cache->place_mask + 1 : 0;
	cache->place_mask = MAX(FIRST_PLACE_COUNT, 2 * old_count) - 1;
	cache->places = allocate(cache->place_mask + 1, sizeof(*old));
	for (size_t i = 0; i < old_count; i++)
		if (old[i].file)
			*rule_cache_slot(cache, old[i].file, old[i].offset) = old[i];
	free(old);
}

const struct frame_rule *rule_cache_add(struct rule_cache *cache, const struct cfi_machine *machine,
					const struct unwind_file *file, uint64_t offset)
{
	if (cache->place_count == MOST_PLACES)
		rule_cache_release(cache);
	if (!cache->places || 2 * cache->place_count > cache->place_mask)
		grow_places(cache);
	union draft draft;
	memset(&draft, 0, sizeof(draft.rule));
	compile_rule(machine, file, offset, &draft.rule);
	size_t size = sizeof(draft.rule) + draft.rule.register_count * sizeof(struct formula);
	uint32_t id = string_table_intern(&cache->rules, (struct text){ draft.bytes, size });
	const struct frame_rule *rule = (const void *)string_table_text(&cache->rules, id).at;
	*rule_cache_slot(cache, file, offset) = (struct placed_rule){ file, offset, rule };
	cache->place_count++;
	return rule;
}

void rule_cache_release(struct rule_cache *cache)
{
	free(cache->places);
	string_table_release(&cache->rules);
	*cache = (struct rule_cache){ 0 };
}
