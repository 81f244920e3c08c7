#include "record/linux/facts.h"

struct stack_heading {
	uint64_t ip, register_mask;
	uint32_t registers, bytes, chain, note; /* their sizes */
};

static void add_parts(struct buffer *facts, struct fact fact, const struct text *parts,
		      size_t count)
{
	fact.size = 0;
	for (size_t i = 0; i < count; i++)
		fact.size += parts[i].size;
	size_t whole = sizeof(fact) + round_up(fact.size, sizeof(uint64_t));
	char *at = put_text(buffer_reserve(facts, whole),
			    (struct text){ (char *)&fact, sizeof(fact) });
	for (size_t i = 0; i < count; i++)
		at = put_text(at, parts[i]);
	facts->size += whole;
}

void facts_add(struct buffer *facts, struct fact fact, struct text text)
{
	add_parts(facts, fact, &text, 1);
}

void facts_add_note(struct buffer *facts, struct fact origin, enum own_note_kind kind,
		    struct text text)
{
	origin.kind = FACT_NOTE;
	origin.variant = (uint8_t)kind;
	facts_add(facts, origin, text);
}

void facts_add_map(struct buffer *facts, struct fact origin, struct mapped_code code,
		   struct text path)
{
	origin.kind = FACT_MAP;
	struct text parts[] = { { (char *)&code, sizeof(code) }, path };
	add_parts(facts, origin, parts, COUNT_OF(parts));
}

void facts_add_stack(struct buffer *facts, struct fact origin, enum own_event event,
		     const struct raw_stack *stack)
{
	origin.kind = FACT_STACK;
	origin.variant = (uint8_t)event;
	struct stack_heading heading = { stack->ip,
					 stack->register_mask,
					 (uint32_t)stack->registers.size,
					 (uint32_t)stack->bytes.size,
					 (uint32_t)stack->chain.size,
					 (uint32_t)stack->note.size };
	struct text parts[] = { { (char *)&heading, sizeof(heading) },
				stack->registers,
				stack->bytes,
				stack->chain,
				stack->note };
	add_parts(facts, origin, parts, COUNT_OF(parts));
}

struct fact *facts_next(const struct buffer *facts, size_t *offset)
{
	if (*offset >= facts->size)
		return NULL;
	struct fact *fact = (void *)(facts->bytes + *offset);
	*offset += sizeof(*fact) + round_up(fact->size, sizeof(uint64_t));
	return fact;
}

struct raw_stack fact_stack(const struct fact *fact)
{
	struct cursor in = cursor_over(fact_text(fact));
	const struct stack_heading *heading = (const void *)cursor_bytes(&in, sizeof(*heading)).at;
	struct raw_stack stack = { heading->ip, heading->register_mask };
	stack.registers = cursor_bytes(&in, heading->registers);
	stack.bytes = cursor_bytes(&in, heading->bytes);
	stack.chain = cursor_bytes(&in, heading->chain);
	stack.note = cursor_bytes(&in, heading->note);
	return stack;
}
